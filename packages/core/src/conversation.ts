// One live agent, and whose turn it is in: a run's, its own, or a local person's.
// A turn belongs to a run only if it claimed that run's message, so no other turn is ever credited to it.
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { UserMessage } from '@deepseek-ai/dsh-llm'
import type { TurnEndReason } from '@deepseek-ai/dsh-session'
import { cancelTurn, hasBackgroundWork, relayedMessage, stopBackgroundWork, type TurnEvent } from '@workhitch/dsh-host'
import { failures, turnFailure } from './failures.ts'
import type { Ledger } from './ledger.ts'
import type { Outcome } from './run.ts'
import type { Surroundings } from './surroundings.ts'
import { Transcript } from './transcript.ts'
import type { Terms, Work } from './work.ts'

const MAX_WAKE_ATTEMPTS = 3

/** A run's message that is in the agent's inbox. */
interface Handover {
  work: Work
  message: UserMessage
  attempts: number
  settle(): void
}

export class Conversation {
  readonly agent: Agent
  readonly network: string
  /** The last run to have begun, or the first while none has. */
  latest: Work
  /** Those of the last run to have been handed over. */
  terms: Terms
  /** The run whose turn is under way. It may have ended already, while the turn winds down. */
  current?: Work
  isLocalTurn = false
  /** The turn has claimed a run's message, and has had no step yet. */
  isBeginning = false
  readonly #around: Surroundings
  readonly #ledger: Ledger
  readonly #onJoined: (work: Work) => void
  readonly #joining = new Map<string, Work>()
  #handover?: Handover
  /** Subagents that were stopped with their run. Their notices must not set the cancelled work going again. */
  #stopped: string[] = []
  /** Unset until the turn has claimed a message. */
  #isWokenByStoppedOnly?: boolean

  constructor(
    around: Surroundings,
    ledger: Ledger,
    agent: Agent,
    first: { work: Work; terms: Terms },
    onJoined: (work: Work) => void,
  ) {
    this.#around = around
    this.#ledger = ledger
    this.#onJoined = onJoined
    this.agent = agent
    this.terms = first.terms
    this.latest = first.work
    this.network = first.work.network
  }

  /** Resolves when the run's turn is over, or when the run ends before it got one. */
  take(work: Work, terms: Terms, text: string): Promise<void> {
    this.terms = terms
    const message = relayedMessage(this.agent, text)
    const { promise, resolve } = Promise.withResolvers<void>()
    const handover = { work, message, attempts: 0, settle: resolve }
    this.#handover = handover
    this.#whenEnded(work, () => {
      if (work.turn) return
      resolve()
      this.agent.inbox.remove(message.id)
    })
    this.agent.followup(message)
    return promise
  }

  /** Offers a queued run to the turn under way. If the turn ends first, the run simply stays queued. */
  offer(work: Work, text: string): void {
    const message = relayedMessage(this.agent, text)
    this.#joining.set(message.id, work)
    this.#whenEnded(work, () => this.agent.inbox.remove(message.id))
    this.agent.steer(message)
  }

  /** A borrowed agent outlives the core, and must not take up a run that stays queued for the next start. */
  takeBackMessages(): void {
    const waiting = [...this.#joining.keys(), ...(this.#handover ? [this.#handover.message.id] : [])]
    this.#handover = undefined
    this.#later(() => waiting.forEach(id => this.agent.inbox.remove(id as UserMessage['id'])))
  }

  isOffered(work: Work): boolean {
    return [...this.#joining.values()].includes(work)
  }

  /** Whether this subagent was stopped with its run, and no run has begun since. */
  wasStopped(sessionId = ''): boolean {
    return this.#stopped.includes(sessionId)
  }

  hear(event: TurnEvent): void {
    switch (event.type) {
      case 'claimed':
        this.#isWokenByStoppedOnly = this.#isWokenByStoppedOnly !== false && this.wasStopped(event.senderId)
        return this.#claimed(event.messageId, event.isFromLocalUser)
      case 'step-started':
        this.isBeginning = false
        if (this.current || this.isLocalTurn) return
        return this.#isWokenByStoppedOnly ? cancelTurn(this.agent) : this.#beginOwnTurn()
      case 'message-logged':
        if (this.#handover?.message.id === event.messageId) this.#handover.work.isInHistory = true
        return
      case 'turn-ended':
        return this.#turnEnded(event.reason)
      case 'disposed':
        return this.#turnEnded({ kind: 'interrupted' }, { isLast: true })
      case 'idle':
        // rc.8 can fail to log the end of a turn that was stopped in a model call, from the Web UI say.
        if (this.agent.status === 'idle') this.#turnEnded({ kind: 'aborted', reason: { kind: 'user' } })
        return this.#later(() => this.#wake())
      case 'discarded':
        return this.#later(() => this.#wake())
      default:
        return this.#progress(event)
    }
  }

  #claimed(messageId: string, isFromLocalUser: boolean): void {
    const joining = this.#joining.get(messageId)
    if (joining) {
      this.#joining.delete(messageId)
      this.#onJoined(joining)
      this.#ledger.end(joining, this.#completed('', 0, 'completed'), { undelivered: true })
    } else if (this.#handover?.message.id === messageId) {
      const { work } = this.#handover
      this.#stopped = []
      this.isBeginning = true
      this.#beginTurn(() => {
        this.#ledger.begin(work)
        return work
      }, work)
    } else if (isFromLocalUser && !this.current) {
      this.isLocalTurn = true
      this.#stopped = []
    }
  }

  #beginOwnTurn(): void {
    this.#beginTurn(() => this.#ledger.acceptOwnTurn(this.latest.run, this.terms.reportsOwnTurns === true))
    const work = this.current
    if (!work) return
    const { maxRunMs } = this.terms
    const timer = setTimeout(() => this.#ledger.end(work, failures.timedOut(maxRunMs)), maxRunMs)
    work.signal.addEventListener('abort', () => clearTimeout(timer))
  }

  /** DSH calls this before the turn's first model request, so a turn that is not on record does nothing. */
  #beginTurn(record: () => Work, intended?: Work): void {
    try {
      const work = record()
      work.turn = { agent: this.agent, transcript: new Transcript(this.#around.redactor, this.terms.liveText === true) }
      this.current = this.latest = work
      this.isLocalTurn = false
      this.#whenEnded(work, () => this.#stopTurnOf(work))
      this.#ledger.report(work, { type: 'started' })
    } catch (error) {
      cancelTurn(this.agent)
      this.#around.reporter.fault('begin a run', error)
      if (intended) this.#ledger.end(intended, failures.notStarted(error))
    }
  }

  #progress(event: TurnEvent): void {
    const work = this.current
    if (!work?.turn || work.signal.aborted) return
    const { transcript } = work.turn
    const reported = transcript.record(event)
    const { maxAnswerBytes } = this.#around.config
    if (transcript.bytes > maxAnswerBytes) this.#ledger.end(work, failures.answerTooLarge(maxAnswerBytes))
    else if (reported) this.#ledger.report(work, reported)
  }

  #turnEnded(reason: TurnEndReason, { isLast = false } = {}): void {
    const work = this.current
    this.current = this.#isWokenByStoppedOnly = undefined
    this.isLocalTurn = this.isBeginning = false
    const unheard = [...this.#joining.keys()]
    this.#joining.clear()
    if (unheard.length > 0) this.#later(() => unheard.forEach(id => this.agent.inbox.remove(id as UserMessage['id'])))
    if (work?.turn) {
      const { text, closingOffset } = work.turn.transcript
      const hasAnswer = reason.kind === 'completed' || (reason.kind === 'max-tokens' && text !== '')
      const outcome = hasAnswer ? this.#completed(text, closingOffset, reason.kind) : turnFailure(reason)
      this.#ledger.end(work, outcome, { inBackground: true })
    }
    if (isLast || this.#handover?.work === work) {
      this.#handover?.settle()
      this.#handover = undefined
    }
  }

  #completed(text: string, closingOffset: number, stopReason: 'completed' | 'max-tokens'): Outcome {
    const background = hasBackgroundWork(this.#around.ctx, this.agent)
    return { state: 'completed', text, closingOffset, stopReason, hasBackgroundWork: background }
  }

  /** A run that was ended from outside takes its turn, its jobs and its subagents with it. */
  #stopTurnOf(work: Work): void {
    if (this.current !== work) return
    cancelTurn(this.agent)
    const sinceMs = work.run.startedAtMs ?? 0
    this.#stopped.push(...stopBackgroundWork(this.#around.ctx, this.agent, sinceMs, 'its run was stopped'))
  }

  /** DSH leaves a message waiting when the turn ahead of it fails or is cancelled, and the Web UI can clear it. */
  #wake(): void {
    const handover = this.#handover
    if (!handover || handover.work.turn || handover.work.signal.aborted || this.agent.status !== 'idle') return
    if (++handover.attempts > MAX_WAKE_ATTEMPTS) {
      return this.#ledger.end(handover.work, failures.notStarted('the agent does not take up its message'))
    }
    this.agent.inbox.remove(handover.message.id)
    this.agent.followup(handover.message)
  }

  #whenEnded(work: Work, react: () => void): void {
    work.signal.addEventListener('abort', () => this.#later(react), { once: true })
  }

  /** Events come from inside DSH's append to the session, which must not be entered again. */
  #later(call: () => void): void {
    queueMicrotask(() => this.#around.reporter.contain(`steer session ${this.agent.id}`, call))
  }
}
