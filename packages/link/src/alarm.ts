/** Paces a loop that also has to react at once. A ring between two waits ends the next one. */
export class Alarm {
  #hasRung = false
  #wake: (() => void) | undefined

  ring(): void {
    this.#hasRung = true
    this.#wake?.()
  }

  /** For one waiter at a time. It ends without an error when the signal aborts. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (!this.#hasRung && !signal.aborted) {
      const { promise, resolve } = Promise.withResolvers<void>()
      const wake = (this.#wake = () => resolve())
      const timer = setTimeout(wake, ms)
      signal.addEventListener('abort', wake)
      await promise
      clearTimeout(timer)
      signal.removeEventListener('abort', wake)
    }
    this.#hasRung = false
  }
}
