// The `workhitchInteractions` service: it opens each request at its network's desk, and sees that it closes.
import { randomUUID } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { ActiveRun, Run } from '@workhitch/dsh-core'
import { Redactor, Reporter } from '@workhitch/dsh-link'
import type { Config } from './config.ts'
import { Desk } from './desk.ts'
import { describe } from './plain-text.ts'
import type { Closing, Request, Subject } from './request.ts'
import type { Channel, Display, Interactions, Limits } from './service.ts'
import { Ticket, whenAborted } from './ticket.ts'

export class Bridge implements Interactions {
  readonly #ctx: Context
  readonly #config: Config
  readonly #workhitch: Context['workhitch']
  readonly #reporter = new Reporter(new Redactor())
  readonly #desks = new Map<string, Desk>()

  constructor(ctx: Context, config: Config) {
    this.#ctx = ctx
    this.#config = config
    this.#workhitch = ctx.workhitch
  }

  attach<Data>(display: Display<Data>): Channel<Data> {
    const desk = this.#desks.get(display.network) ?? new Desk(line => this.#reporter.line(this.mask(line)))
    this.#desks.set(display.network, desk)
    return desk.attach(display as Display) as Channel<Data>
  }

  waiting(): Request[] {
    return [...this.#desks.values()].flatMap(desk => desk.waiting()).toSorted((a, b) => a.askedAtMs - b.askedAtMs)
  }

  canShow(kind: Request['kind'], run: Run): boolean {
    return this.#desks.get(run.network)?.display?.canShow(kind, run) ?? false
  }

  limitsOf(run: Run): Limits {
    return this.#desks.get(run.network)?.display?.limits ?? {}
  }

  mask<Value>(value: Value): Value {
    return this.#workhitch.redact(value)
  }

  /** The signal withdraws the request, as the run's end does. */
  async ask({ run, signal: ended }: ActiveRun, subject: Subject, signal?: AbortSignal): Promise<Closing> {
    const desk = this.#desks.get(run.network)
    if (!desk || !this.canShow(subject.kind, run)) return { reason: 'unavailable' }
    const withdrawn = AbortSignal.any(signal ? [ended, signal] : [ended])
    if (withdrawn.aborted) return { reason: 'withdrawn' }

    const masked = this.mask(subject)
    const askedAtMs = Date.now()
    const expiresAtMs = askedAtMs + this.#config.timeoutMs
    const ticket = new Ticket({ ...masked, id: randomUUID(), run, text: describe(masked), askedAtMs, expiresAtMs })
    const timer = setTimeout(() => ticket.close({ reason: 'timed-out' }), this.#config.timeoutMs)
    withdrawn.addEventListener('abort', () => ticket.close({ reason: 'withdrawn' }), { signal: ticket.signal })
    desk.add(ticket)
    this.#announce(ticket.request)
    await whenAborted(ticket.signal)
    clearTimeout(timer)
    const closing = ticket.closing ?? { reason: 'withdrawn' }
    this.#announce(ticket.request, closing)
    return closing
  }

  close(): void {
    for (const desk of this.#desks.values()) desk.abandon()
  }

  #announce(request: Request, closing?: Closing): void {
    this.#reporter.contain('announce a request', () => this.#ctx.emit('workhitch/interaction', request, closing))
  }
}
