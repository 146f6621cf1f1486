import { Problem } from './core.ts'

export const EXIT = { failed: 1, usage: 2, stopped: 3, interrupted: 130 } as const

/** The command line, or a variable that stands for a part of it, is wrong. */
export class UsageError extends Problem {}

export class NotRunning extends Problem {}

export class Interrupted extends Error {}

export function exitCodeOf(error: unknown): number {
  if (error instanceof UsageError) return EXIT.usage
  if (error instanceof NotRunning) return EXIT.stopped
  return error instanceof Interrupted ? EXIT.interrupted : EXIT.failed
}

/** Turns Ctrl-C, SIGTERM and the loss of the terminal into an abort, so that the work can tidy up. */
export async function interruptibly<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const stopping = new AbortController()
  const stop = (): void => stopping.abort(new Interrupted('interrupted'))
  process.once('SIGINT', stop).once('SIGTERM', stop).on('SIGHUP', stop)
  try {
    return await work(stopping.signal)
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop).off('SIGHUP', stop)
  }
}
