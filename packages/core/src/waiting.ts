import { setTimeout as sleep } from 'node:timers/promises'

/** Stops waiting when the signal aborts, even for code that ignores it. The promise's later rejection is dropped. */
export function untilAborted<Result>(promise: Promise<Result> | Result, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    if (signal.aborted) abort()
    else signal.addEventListener('abort', abort, { once: true })
    void Promise.resolve(promise)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
  })
}

/** Ends early, and without an error, when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {})
}

/** Detached work that a disposer can wait for. A rejection is handed to `onFault`, since a stray one ends DSH. */
export class Tasks {
  readonly #running = new Set<Promise<void>>()
  readonly #onFault: (doing: string, error: unknown) => void

  constructor(onFault: (doing: string, error: unknown) => void) {
    this.#onFault = onFault
  }

  run(doing: string, task: Promise<unknown>): void {
    const tracked: Promise<void> = task
      .catch((error: unknown) => this.#onFault(doing, error))
      .then(() => void this.#running.delete(tracked))
    this.#running.add(tracked)
  }

  async settled(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running)
  }
}
