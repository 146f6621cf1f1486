// One network's requests. They outlive its connections, and a reload of its row.
import { setTimeout as sleep } from 'node:timers/promises'
import { checkAnswer } from './answers.ts'
import { Presenter } from './presenter.ts'
import type { Answer, Closing, Request } from './request.ts'
import type { Channel, Display, Origin, Receipt } from './service.ts'
import type { Ticket } from './ticket.ts'

/** How long a row may take to attach again after an edit. */
const RELOAD_MS = 10_000
/** Well within the 5 s that DSH gives all disposers. */
const LAST_CLEAR_MS = 1000
/** Of closed requests that are remembered, and of those that wait to be cleared. */
const MAX_CLOSED = 1000

export class Desk {
  /** The latest display. It still says what can be shown while its row reloads. */
  display?: Display
  readonly #report: (line: string) => void
  readonly #open = new Map<string, Ticket>()
  readonly #uncleared = new Map<string, Ticket>()
  readonly #closed = new Map<string, Required<Origin> & { reason: Closing['reason'] }>()
  readonly #presenting = new Set<Promise<void>>()
  #channel?: Channel
  #presenter?: Presenter
  #reloadTimer?: NodeJS.Timeout

  constructor(report: (line: string) => void) {
    this.#report = report
  }

  /** A later channel takes the place of an earlier one, which then does nothing. */
  attach(display: Display): Channel {
    this.#setPresenter(undefined)
    clearTimeout(this.#reloadTimer)
    const channel: Channel = {
      setReady: isReady => {
        if (this.#channel !== channel || isReady === (this.#presenter !== undefined)) return
        this.#setPresenter(isReady ? new Presenter(display, this.#report) : undefined)
      },
      answer: (id, answer, origin = {}) =>
        this.#channel === channel ? this.#answer(id, answer, origin) : { status: 'unknown' },
      waiting: () => this.waiting(),
      detach: async () => {
        if (this.#channel !== channel) return
        this.#channel = undefined
        // An abandoned desk gets no later channel, so this one clears what it has shown.
        if (!this.display)
          await Promise.race([Promise.all(this.#presenting), sleep(LAST_CLEAR_MS, null, { ref: false })])
        if (this.#channel) return
        this.#setPresenter(undefined)
        this.#reloadTimer = setTimeout(() => this.abandon(), RELOAD_MS).unref()
        await Promise.all(this.#presenting)
      },
    }
    this.display = display
    this.#channel = channel
    return channel
  }

  add(ticket: Ticket): void {
    const { id, run } = ticket.request
    this.#open.set(id, ticket)
    ticket.signal.addEventListener('abort', () => {
      this.#open.delete(id)
      remember(this.#uncleared, id, ticket)
      remember(this.#closed, id, { ...originOf(run), reason: ticket.closing?.reason ?? 'withdrawn' })
    })
    this.#present(ticket)
  }

  waiting(): Request[] {
    return Array.from(this.#open.values(), ticket => ticket.request)
  }

  /** Nobody can be asked any more. */
  abandon(): void {
    clearTimeout(this.#reloadTimer)
    this.display = undefined
    for (const ticket of this.#open.values()) ticket.close({ reason: 'unavailable' })
  }

  #answer(id: string, answer: Answer, origin: Origin): Receipt {
    const ticket = this.#open.get(id)
    if (!ticket || !matches(origin, originOf(ticket.request.run))) {
      const closed = this.#closed.get(id)
      if (!closed || !matches(origin, closed)) return { status: 'unknown' }
      return { status: closed.reason === 'answered' ? 'repeated' : 'closed' }
    }
    const checked = checkAnswer(ticket.request, answer)
    if ('fault' in checked) return { status: 'invalid', ...checked }
    ticket.close({ reason: 'answered', answer: checked })
    return { status: 'accepted' }
  }

  #setPresenter(presenter: Presenter | undefined): void {
    this.#presenter?.stop()
    this.#presenter = presenter
    for (const ticket of [...this.#uncleared.values(), ...this.#open.values()]) this.#present(ticket)
  }

  #present(ticket: Ticket): void {
    if (!this.#presenter) return
    const presenting: Promise<void> = this.#presenter.present(ticket).then(isDone => {
      if (isDone) this.#uncleared.delete(ticket.request.id)
      this.#presenting.delete(presenting)
    })
    this.#presenting.add(presenting)
  }
}

function originOf({ id, conversation }: Request['run']): Required<Origin> {
  return { runId: id, conversation }
}

function matches(claimed: Origin, real: Required<Origin>): boolean {
  return (
    (claimed.runId ?? real.runId) === real.runId && (claimed.conversation ?? real.conversation) === real.conversation
  )
}

function remember<Value>(map: Map<string, Value>, id: string, value: Value): void {
  map.set(id, value)
  const [oldest = ''] = map.keys()
  if (map.size > MAX_CLOSED) map.delete(oldest)
}
