// Clocks for a peer that has gone quiet.
import { LinkError } from './link-error.ts'

/** Calls back once, when it has not been fed for the given time. */
export class Watchdog {
  readonly #timer: NodeJS.Timeout
  #verdict: NodeJS.Immediate | undefined
  #stopped = false

  constructor(silenceMs: number, onSilence: () => void) {
    // After this process was busy, timers run before sockets are read: give what has arrived its turn first.
    this.#timer = setTimeout(() => {
      this.#verdict = setImmediate(() => {
        this.stop()
        onSilence()
      })
    }, silenceMs)
  }

  feed(): void {
    if (this.#stopped) return
    clearImmediate(this.#verdict)
    this.#timer.refresh()
  }

  stop(): void {
    this.#stopped = true
    clearImmediate(this.#verdict)
    clearTimeout(this.#timer)
  }
}

export interface Deadline {
  /** Who or what is awaited, for the error: "no answer from <from> within 10 s". */
  from: string
  timeoutMs: number
  signal?: AbortSignal
}

/** Rejects when time is up or the signal aborts, even if the work does not notice. Its signal aborts only then. */
export async function withDeadline<Result>(
  { from, timeoutMs, signal }: Deadline,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted()
  const controller = new AbortController()
  const givenUp = Promise.withResolvers<never>()
  const giveUp = (reason: unknown): void => {
    givenUp.reject(reason)
    controller.abort(reason)
  }
  const onAbort = (): void => giveUp(signal?.reason)
  const watchdog = new Watchdog(timeoutMs, () =>
    giveUp(new LinkError(`no answer from ${from} within ${timeoutMs / 1000} s`)),
  )
  signal?.addEventListener('abort', onAbort)
  try {
    return await Promise.race([givenUp.promise, work(controller.signal)])
  } finally {
    watchdog.stop()
    signal?.removeEventListener('abort', onAbort)
  }
}
