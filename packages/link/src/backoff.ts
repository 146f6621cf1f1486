export interface Backoff {
  initialMs: number
  maxMs: number
}

/** The wait after the given number of failures in a row. Jitter keeps workers from returning all at once. */
export function backoffDelayMs(backoff: Backoff, failures: number, random: () => number = Math.random): number {
  const ceilingMs = Math.min(backoff.maxMs, backoff.initialMs * 2 ** (failures - 1))
  return Math.round(ceilingMs * (0.5 + random() / 2))
}
