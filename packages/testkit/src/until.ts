// The one way the testkit waits: for a condition, with a failure that says what DSH printed meanwhile.
import { setTimeout as sleep } from 'node:timers/promises'

/** Only bounds a failure, so it is far above what a loaded machine needs. */
const DEFAULT_TIMEOUT_MS = 60_000
const CHECK_INTERVAL_MS = 5

/** A process that failed waits report on. */
export interface Witness {
  /** Set once the process has ended unasked: whatever is being waited for will not come. */
  readonly crash: string | undefined
  report(): string
}

export const witnesses = new Set<Witness>()

/** Fails every wait from now on, so that an interrupted program unwinds and disposes of what it started. */
export function abandonWaits(reason: string): void {
  witnesses.add({ crash: reason, report: () => '' })
}

type Absent = undefined | null | false

/** Resolves with the first value of `find` that is not `undefined`, `null` or `false`. */
export async function until<Value>(
  what: string,
  find: () => Value | Absent | Promise<Value | Absent>,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<Value> {
  // Made before the first await, so that its stack points at the test.
  const failure = new Error()
  const deadlineMs = performance.now() + timeoutMs
  for (;;) {
    const value = await find()
    if (value !== undefined && value !== null && value !== false) return value
    const crash = [...witnesses].find(witness => witness.crash)?.crash
    if (crash || performance.now() > deadlineMs) {
      const reports = [...witnesses].map(witness => witness.report())
      failure.message = [`${crash ?? `${timeoutMs} ms passed`} while waiting for ${what}`, ...reports].join('\n\n')
      throw failure
    }
    await sleep(CHECK_INTERVAL_MS)
  }
}

export type Pattern = string | RegExp

/** A string matches wherever it occurs. */
export function matches(text: string, pattern: Pattern): boolean {
  return typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) >= 0
}
