// Carries each queued run from its slot to the end of its turn.
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Session } from '@deepseek-ai/dsh-session'
import { cancelTurn, currentProfile, rootSessionId, setPermission, type TurnEvent } from '@workhitch/dsh-host'
import { withAnySignal } from '@workhitch/dsh-link'
import { AgentPool, type Lease } from './agent-pool.ts'
import { Budgets } from './budgets.ts'
import { Conversation } from './conversation.ts'
import { failures } from './failures.ts'
import type { Journal } from './journal/journal.ts'
import type { Ledger } from './ledger.ts'
import { Scheduler } from './scheduler.ts'
import { workingDirectory } from './settings.ts'
import type { Surroundings } from './surroundings.ts'
import { Tasks, untilAborted } from './waiting.ts'
import type { Attachment, Work } from './work.ts'

/** How long a stopped run's turn may take to wind down before its slot is given away regardless. */
const WIND_DOWN_MS = 10_000

export class Runner {
  readonly scheduler: Scheduler<Work>
  readonly pool: AgentPool
  readonly #around: Surroundings
  readonly #journal: Journal
  readonly #ledger: Ledger
  readonly #attachmentOf: (network: string) => Attachment | undefined
  readonly #budgets: Budgets
  readonly #tasks: Tasks
  /** By session id. */
  readonly #conversations = new Map<string, Conversation>()
  readonly #closing = new AbortController()

  constructor(
    around: Surroundings,
    journal: Journal,
    ledger: Ledger,
    attachmentOf: (network: string) => Attachment | undefined,
  ) {
    this.#around = around
    this.#journal = journal
    this.#ledger = ledger
    this.#attachmentOf = attachmentOf
    this.#budgets = new Budgets(around, journal, ledger)
    this.#tasks = new Tasks((doing, error) => around.reporter.fault(doing, error))
    this.pool = new AgentPool(around, sessionId => this.#conversations.delete(sessionId))
    this.scheduler = new Scheduler(around.config.maxRunningRuns, work =>
      this.#tasks.run('carry out a run', this.#carryOut(work)),
    )
  }

  enqueue(work: Work): void {
    work.signal.addEventListener('abort', () => this.scheduler.withdraw(work), { once: true })
    this.scheduler.enqueue(work)
    if (work.run.options.joinsTurn) this.#around.reporter.contain('join a turn', () => this.#offer(work))
  }

  /** The conversation that this session, or the one that delegated to it, belongs to. */
  conversationOf(session: Session): Conversation | undefined {
    return this.#conversations.get(rootSessionId(this.#around.ctx, session))
  }

  hear(session: Session, event: TurnEvent): void {
    const conversation = this.conversationOf(session)
    if (!conversation) return
    const isOwnAgent = conversation.agent.session === session
    if (isOwnAgent) conversation.hear(event)
    else if (event.type === 'step-started' && conversation.wasStopped(session.id)) this.#stopAgain(session)
    this.#budgets.hear(session, event, conversation)
    if (isOwnAgent && event.type === 'disposed') this.pool.forget(session.id)
  }

  /** Runs that have begun end as interrupted. The rest stay queued in the journal for the next start. */
  async close(): Promise<void> {
    this.#closing.abort()
    for (const conversation of this.#conversations.values()) conversation.takeBackMessages()
    for (const work of this.#ledger.allOpen()) if (work.turn) this.#ledger.end(work, failures.interrupted)
    await this.pool.close()
    await this.#tasks.settled()
    this.#budgets.close()
  }

  /** The notice of its own stopped subagent has woken it. */
  #stopAgain({ id }: Session): void {
    const agent = this.#around.ctx.agents.get(id)
    if (agent) cancelTurn(agent, 'parent')
  }

  async #carryOut(work: Work): Promise<void> {
    // Lets the network acknowledge the run before it hears anything of it.
    await Promise.resolve()
    if (this.#closing.signal.aborted) return
    const attachment = this.#attachmentOf(work.network)
    if (attachment) {
      const signals = [work.signal, attachment.signal, this.#closing.signal]
      await withAnySignal(signals, signal => this.#withinTimeLimit(work, attachment, signal))
    }
    // A run that has not ended lost its row or its agent before it began.
    if (!this.#closing.signal.aborted) this.scheduler.finish(work, { again: !work.signal.aborted })
  }

  async #withinTimeLimit(work: Work, attachment: Attachment, signal: AbortSignal): Promise<void> {
    const { run } = work
    const { terms, driver } = attachment
    const limitMs = Math.min(run.options.timeoutMs ?? Infinity, terms.maxRunMs)
    const timer = setTimeout(() => this.#ledger.end(work, failures.timedOut(limitMs)), limitMs)
    let lease: Lease | undefined
    try {
      signal.throwIfAborted()
      const addition = driver.prepare && (await untilAborted(driver.prepare(run, signal), signal))
      const { ctx } = this.#around
      const cwd = run.options.cwd ? workingDirectory(run.options.cwd, currentProfile(ctx).home) : terms.cwd
      if (!cwd) throw new Error('its network named no directory for it')
      lease = this.pool.lease(
        { sessionId: run.sessionId, cwd, provider: terms.provider, model: terms.model },
        run.title,
      )
      const agent = await untilAborted(lease.agent, signal)
      signal.throwIfAborted()
      // For every run, since a local person may have raised the session's permission meanwhile.
      setPermission(ctx, agent, terms.permission)
      const turn = this.#conversationWith(agent, work, attachment).take(
        work,
        terms,
        this.#messageOf(work, addition || ''),
      )
      await this.#untilWoundDown(work, turn)
    } catch (error) {
      if (!signal.aborted) this.#ledger.end(work, failures.notStarted(error))
    } finally {
      clearTimeout(timer)
      lease?.release()
    }
  }

  async #untilWoundDown(work: Work, turn: Promise<void>): Promise<void> {
    const overdue = Promise.withResolvers<void>()
    let timer: NodeJS.Timeout | undefined
    const startClock = (): void => void (timer = setTimeout(overdue.resolve, WIND_DOWN_MS))
    work.signal.addEventListener('abort', startClock, { once: true })
    await untilAborted(Promise.race([turn, overdue.promise]), this.#closing.signal).catch(() => {})
    work.signal.removeEventListener('abort', startClock)
    clearTimeout(timer)
  }

  #conversationWith(agent: Agent, work: Work, { terms }: Attachment): Conversation {
    const known = this.#conversations.get(agent.id)
    if (known?.agent === agent) return known
    const withdraw = (joined: Work): void => void this.scheduler.withdraw(joined)
    const conversation = new Conversation(this.#around, this.#ledger, agent, { work, terms }, withdraw)
    this.#conversations.set(agent.id, conversation)
    return conversation
  }

  #offer(work: Work): void {
    const conversation = this.#conversations.get(work.run.sessionId)
    // A silent turn's ending is not delivered, so it cannot answer for another run.
    if (!conversation?.current || conversation.current.signal.aborted || conversation.current.run.options.isSilent)
      return
    const queued = this.scheduler.queuedWith(work)
    // It must not overtake a run that waits for a turn of its own.
    if (queued.includes(work) && queued.every(other => other === work || conversation.isOffered(other))) {
      conversation.offer(work, this.#journal.runs.textOf(work.run))
    }
  }

  #messageOf({ run }: Work, addition: string): string {
    const { texts, dropped } = this.#journal.notes.before(run)
    const gap = dropped > 0 ? `[${dropped} earlier messages of this conversation are left out.]` : ''
    const parts = [gap, ...texts, this.#journal.runs.textOf(run), this.#around.redactor.text(addition)]
    return parts.filter(Boolean).join('\n\n')
  }
}
