// The `workhitch` service. It opens the journal only when a configured network first needs it.
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Session } from '@deepseek-ai/dsh-session'
import type { TurnEvent } from '@workhitch/dsh-host'
import type { LinkStatus } from '@workhitch/dsh-link'
import type { Conversation } from './conversation.ts'
import type { NetworkDefinition } from './network.ts'
import type { Operator } from './operator/model.ts'
import { operatorOf } from './operator/operator.ts'
import { serveNetwork } from './registration.ts'
import { learnHostSecrets } from './secrets.ts'
import type { ActiveRun, Reservation, Workhitch } from './service.ts'
import type { Surroundings } from './surroundings.ts'
import { untilAborted } from './waiting.ts'
import type { Work } from './work.ts'
import { Worker } from './worker.ts'

/** How long an edited row may take to register again, before its link shows as `off`. */
const RELOAD_MS = 2000

export class Core implements Workhitch {
  readonly operator: Operator
  readonly reservations = new Set<Reservation>()
  readonly #around: Surroundings
  /** The disposer of each registered network, by id. */
  readonly #registrations = new Map<string, () => Promise<void>>()
  readonly #plainLinks = new Set<string>()
  #secretsLearned?: Promise<void>
  #worker?: Worker
  #isClosed = false

  constructor(around: Surroundings) {
    this.#around = around
    this.operator = operatorOf(around, () => (this.#isClosed ? undefined : this.#worker), this.#plainLinks)
  }

  get stateFolder(): string {
    return this.#around.folder
  }

  register<Data, Message = never>(definition: NetworkDefinition<Data, Message>): () => Promise<void> {
    const unloading = new AbortController()
    // A row's new registration can come before its old one has finished stopping.
    const served = Promise.resolve(this.#registrations.get(definition.id)?.()).then(() =>
      serveNetwork(
        this.#around,
        definition as NetworkDefinition<unknown, unknown>,
        () => this.#openWorker(),
        unloading.signal,
      ),
    )
    const dispose = async (): Promise<void> => {
      unloading.abort()
      await served
      if (this.#registrations.get(definition.id) !== dispose) return
      this.#registrations.delete(definition.id)
      setTimeout(() => this.#showIfGone(definition.id), RELOAD_MS).unref()
    }
    this.#registrations.set(definition.id, dispose)
    return dispose
  }

  reserve(reservation: Reservation): () => void {
    this.reservations.add(reservation)
    return () => void this.reservations.delete(reservation)
  }

  /** `question` is what the operator sees while the run waits for a person. */
  activeRun(agent: Agent, question = 'an answer'): ActiveRun | undefined {
    const work = this.conversationOf(agent)?.current
    if (work?.turn?.agent !== agent || work.signal.aborted) return undefined
    const { transcript } = work.turn
    return {
      run: work.run,
      agent,
      cwd: agent.session.header.cwd ?? process.cwd(),
      signal: work.signal,
      toolCall: callId => transcript.toolCall(callId),
      waitForPerson: answer => this.#waitForPerson(work, { text: this.redact(question) }, answer),
    }
  }

  networkOf(agent: Agent): string | undefined {
    return this.conversationOf(agent)?.network
  }

  sharesToolsOf(agent: Agent, network: string): boolean {
    return this.conversationOf(agent)?.terms.shareToolsOf.has(network) ?? false
  }

  reportLink(id: string, status: LinkStatus): void {
    this.#plainLinks.add(id)
    this.#around.reporter.link(id, status)
  }

  addSecret(secret: string): () => void {
    return this.#around.redactor.add(secret)
  }

  redact<Value>(value: Value): Value {
    return this.#around.redactor.json(value)
  }

  conversationOf(agent: Agent): Conversation | undefined {
    return this.#worker?.runner.conversationOf(agent.session)
  }

  /** For the first step of a run's turn: resolves when the run is on disk as begun. */
  beginningOf(agent: Agent): Promise<void> | undefined {
    const conversation = this.conversationOf(agent)
    return conversation?.agent === agent && conversation.isBeginning ? this.#worker?.journal.synced() : undefined
  }

  hear(session: Session, event: TurnEvent): void {
    const runner = this.#worker?.runner
    if (runner) this.#around.reporter.contain('follow an agent', () => runner.hear(session, event))
  }

  async close(): Promise<void> {
    this.#isClosed = true
    // Runs stop first and at once, while the journal stays open for the drivers that are still stopping.
    const drivers = Promise.all(Array.from(this.#registrations.values(), dispose => dispose()))
    await (this.#worker?.close(drivers) ?? drivers)
  }

  #showIfGone(id: string): void {
    if (!this.#isClosed && !this.#registrations.has(id)) this.#around.reporter.link(id, { state: 'off' })
  }

  async #openWorker(): Promise<Worker> {
    await (this.#secretsLearned ??= learnHostSecrets(this.#around.ctx, this.#around.redactor))
    if (this.#isClosed) throw new Error('the core is unloading')
    return (this.#worker ??= new Worker(this.#around))
  }

  async #waitForPerson<Answer>(work: Work, question: { text: string }, answer: Promise<Answer>): Promise<Answer> {
    const scheduler = this.#worker?.runner.scheduler
    const setState = (state: 'waiting' | 'running'): void => {
      if (!work.signal.aborted) work.run.state = state
    }
    work.questions.add(question)
    work.note(`asked for ${question.text}`)
    setState('waiting')
    scheduler?.suspend(work)
    try {
      return await answer
    } finally {
      work.questions.delete(question)
      if (work.questions.size === 0) {
        work.note('stopped waiting')
        await untilAborted(scheduler?.resume(work), work.signal).catch(() => {})
        setState('running')
      }
    }
  }
}
