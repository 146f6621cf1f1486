// One dispatched run, as the gateway sees it.
import { until } from '../until.ts'
import type { Decision } from './attention.ts'
import type { PeerFrame, Receipt, Step } from './wire.ts'

export interface DispatchFrame {
  kind: 'task.dispatch'
  run_id: string
  idempotency_key: string
  timeout_seconds: number
  task: Record<string, unknown>
}

type Outcome = Receipt['outcome_kind'] | 'task.failed'

export class OrgxRun {
  readonly id: string
  /** What the peer sent for this run, in order. A receipt that came over HTTP shows as `{ kind: 'receipt' }`. */
  readonly events: (PeerFrame | ({ kind: 'receipt' } & Receipt))[] = []
  /** Those that came before the run's end. Later ones are dropped. */
  readonly steps: Step[] = []
  readonly decisions: Decision[] = []
  /** The gateway has ended the run by itself, so a receipt gets 409. */
  isClosed = false
  readonly #frame: DispatchFrame
  readonly #send: (frame: object) => void

  constructor(frame: DispatchFrame, send: (frame: object) => void) {
    this.id = frame.run_id
    this.#frame = frame
    this.#send = send
  }

  /** Each different result that the peer has sent, by either way. The first one stands. */
  get outcomes(): Outcome[] {
    const all = this.events.map(event => ('outcome_kind' in event ? event.outcome_kind : event.kind))
    return [...new Set(all.filter(kind => kind !== 'task.started' && kind !== 'task.step'))]
  }

  get kinds(): string[] {
    return this.events.map(event => event.kind)
  }

  /** The `chat` steps, joined. */
  get text(): string {
    return this.steps.flatMap(step => (step.kind === 'chat' ? step.summary : [])).join('')
  }

  get receipts(): Receipt[] {
    return this.events.filter(event => event.kind === 'receipt')
  }

  /** Sends the dispatch, or sends it again. */
  send(changes: Partial<DispatchFrame> = {}): void {
    this.#send({ ...this.#frame, ...changes })
  }

  cancel(): void {
    this.#send({ kind: 'task.cancel', run_id: this.id, reason: 'cancelled by a person' })
  }

  record(event: OrgxRun['events'][number]): void {
    this.events.push(event)
    if (event.kind === 'task.step' && this.outcomes.length === 0) this.steps.push(event.step)
  }

  /** Resolves with the first event of that kind. */
  event<Kind extends OrgxRun['events'][number]['kind']>(
    kind: Kind,
  ): Promise<Extract<OrgxRun['events'][number], { kind: Kind }>> {
    return until(`${kind} of run ${this.id}`, () =>
      this.events.find((event): event is Extract<typeof event, { kind: Kind }> => event.kind === kind),
    )
  }

  async ended(): Promise<{ outcome: Outcome; text: string }> {
    return { outcome: await until(`run ${this.id} to end`, () => this.outcomes[0]), text: this.text }
  }

  /** Resolves with the run's question or approval of that index, once it has been raised. */
  decision(index = 0): Promise<Decision> {
    return until(`decision ${index} of run ${this.id}`, () => this.decisions[index])
  }
}
