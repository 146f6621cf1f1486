// Keeps what one network shows in step with its requests, for as long as its link stays ready.
import { setTimeout as sleep } from 'node:timers/promises'
import { backoffDelayMs, describeError, withAnySignal } from '@workhitch/dsh-link'
import type { Display } from './service.ts'
import { type Ticket, whenAborted } from './ticket.ts'

const BACKOFF = { initialMs: 250, maxMs: 30_000 }
const FAILURES_BEFORE_REPORT = 3
/** Showing ends with the request's time. Clearing has no such end, so it gets a bound of its own. */
const MAX_CLEAR_ATTEMPTS = 8

export class Presenter {
  readonly #display: Display
  readonly #report: (line: string) => void
  readonly #stopped = new AbortController()

  constructor(display: Display, report: (line: string) => void) {
    this.#display = display
    this.#report = report
  }

  /** Resolves `true` once nothing is left to do for the ticket, and `false` if stopped before. Never rejects. */
  async present(ticket: Ticket): Promise<boolean> {
    const stopped = this.#stopped.signal
    await withAnySignal([stopped, ticket.signal], async signal => {
      await this.#persist('show', signal, Infinity, () => this.#show(ticket, signal))
      await whenAborted(signal)
    })
    const { request, closing, shown } = ticket
    if (!closing) return false
    if (shown === 'none') return true
    return this.#persist('clear', stopped, MAX_CLEAR_ATTEMPTS, async () =>
      this.#display.clear?.(request, closing, stopped),
    )
  }

  stop(): void {
    this.#stopped.abort()
  }

  async #show(ticket: Ticket, signal: AbortSignal): Promise<void> {
    const earlier = ticket.shown
    if (earlier === 'none') ticket.shown = 'in-doubt'
    const refusal = await this.#display.show(ticket.request, { earlier, signal })
    ticket.shown = refusal ? earlier : 'shown'
    if (!refusal) return
    this.#report(
      `${this.#display.network} cannot show a request of run ${ticket.request.run.id}: ${refusal.unshowable}`,
    )
    ticket.close({ reason: 'unavailable' })
  }

  /** False if the signal aborted first. */
  async #persist(
    verb: string,
    signal: AbortSignal,
    maxAttempts: number,
    attempt: () => Promise<void>,
  ): Promise<boolean> {
    for (let attempts = 1; !signal.aborted; attempts++) {
      try {
        await attempt()
        return true
      } catch (error) {
        if (attempts === maxAttempts) return true
        if (attempts === FAILURES_BEFORE_REPORT && !signal.aborted) {
          this.#report(`${this.#display.network} keeps trying to ${verb} a request: ${describeError(error)}`)
        }
        const { retryAfterMs = 0 } = Object(error) as { retryAfterMs?: number }
        await sleep(Math.max(retryAfterMs, backoffDelayMs(BACKOFF, attempts)), undefined, { signal }).catch(() => {})
      }
    }
    return false
  }
}
