import type { Closing, Request } from './request.ts'
import type { Attempt } from './service.ts'

/** One request's life. The first closing stands. */
export class Ticket {
  readonly request: Request
  shown: Attempt['earlier'] = 'none'
  closing?: Closing
  readonly #closed = new AbortController()

  constructor(request: Request) {
    this.request = request
  }

  /** Aborts when the request closes. */
  get signal(): AbortSignal {
    return this.#closed.signal
  }

  close(closing: Closing): void {
    this.closing ??= closing
    this.#closed.abort()
  }
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve()
  return new Promise(resolve => signal.addEventListener('abort', () => resolve(), { once: true }))
}
