export interface Backoff {
  initialMs: number
  maxMs: number
}

/** The wait after the given number of failures in a row. Jitter keeps workers from returning all at once. */
export function backoffDelayMs(backoff: Backoff, failures: number, random: () => number = Math.random): number {
  const ceilingMs = Math.min(backoff.maxMs, backoff.initialMs * 2 ** (failures - 1))
  return Math.round(ceilingMs * (0.5 + random() / 2))
}

/** One mistaken header must not keep a worker away for days. */
const MAX_RETRY_AFTER_MS = 3_600_000

/** Reads a `Retry-After` header, in seconds or as a date. */
export function parseRetryAfterMs(header: string | null | undefined, nowMs: number = Date.now()): number | undefined {
  if (!header?.trim()) return undefined
  const seconds = Number(header)
  const waitMs = Number.isNaN(seconds) ? Date.parse(header) - nowMs : seconds * 1000
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, 0), MAX_RETRY_AFTER_MS)
}
