// Counts the model calls of remote agents and their subagents, and stops the one that would go past a budget.
// Budgets are checked before a call, never after it, so an answer that is already paid for is not thrown away.
import type { Session } from '@deepseek-ai/dsh-session'
import { cancelTurn, type TurnEvent } from '@workhitch/dsh-host'
import { Watchdog } from '@workhitch/dsh-link'
import type { Conversation } from './conversation.ts'
import { failures, type Unanswered } from './failures.ts'
import type { Journal } from './journal/journal.ts'
import type { Ledger } from './ledger.ts'
import type { Settings } from './settings.ts'
import type { Surroundings } from './surroundings.ts'
import type { Work } from './work.ts'

/** A crash forgets at most this much time's tokens. A run's ending saves them too. */
const SAVE_DELAY_MS = 1000

export function dailyRefusal(
  { networks }: Journal,
  network: string,
  { maxDailyTokens }: Settings,
): Unanswered | undefined {
  return networks.tokensToday(network) >= maxDailyTokens ? failures.dailyTokensSpent(maxDailyTokens) : undefined
}

export class Budgets {
  readonly #around: Surroundings
  readonly #journal: Journal
  readonly #ledger: Ledger
  /** One for each model call under way, by session id. */
  readonly #watchdogs = new Map<string, Watchdog>()
  readonly #unsaved = new Set<Work>()
  #saveTimer?: NodeJS.Timeout

  constructor(around: Surroundings, journal: Journal, ledger: Ledger) {
    this.#around = around
    this.#journal = journal
    this.#ledger = ledger
  }

  /** A subagent that outlives its run is charged to the conversation's latest one. */
  hear(session: Session, event: TurnEvent, conversation: Conversation): void {
    if (event.type === 'chunk') return this.#watchdogs.get(session.id)?.feed()
    if (['step-started', 'step-committed', 'turn-ended', 'idle', 'disposed'].includes(event.type))
      this.#unwatch(session)
    const { latest: work, terms, isLocalTurn } = conversation
    if (isLocalTurn) return
    if (event.type === 'step-committed') this.#charge(work, event.inputTokens, event.outputTokens)
    if (event.type !== 'step-started') return
    const overrun = this.#overrunOf(work, terms)
    if (overrun) return this.#stop(session, work, overrun)
    const { maxModelSilenceMs } = this.#around.config
    const onSilence = (): void => this.#stop(session, work, failures.modelStalled(maxModelSilenceMs))
    this.#watchdogs.set(session.id, new Watchdog(maxModelSilenceMs, onSilence))
  }

  close(): void {
    for (const watchdog of this.#watchdogs.values()) watchdog.stop()
    this.#save()
  }

  #overrunOf({ usage, run }: Work, terms: Settings): Unanswered | undefined {
    if (usage.input + usage.output >= terms.maxRunTokens) return failures.runTokensSpent(terms.maxRunTokens)
    if (Date.now() - (run.startedAtMs ?? Infinity) > terms.maxRunMs) return failures.timedOut(terms.maxRunMs)
    return dailyRefusal(this.#journal, run.network, terms)
  }

  #stop(session: Session, work: Work, outcome: Unanswered): void {
    const { ctx, reporter } = this.#around
    this.#ledger.end(work, outcome)
    const agent = ctx.agents.get(session.id)
    if (agent) reporter.contain(`stop session ${session.id}`, () => cancelTurn(agent))
  }

  #unwatch({ id }: Session): void {
    this.#watchdogs.get(id)?.stop()
    this.#watchdogs.delete(id)
  }

  #charge(work: Work, input: number, output: number): void {
    work.usage.input += input
    work.usage.output += output
    this.#journal.networks.addTokens(work.network, input + output)
    this.#unsaved.add(work)
    this.#saveTimer ??= setTimeout(() => this.#save(), SAVE_DELAY_MS).unref()
  }

  #save(): void {
    clearTimeout(this.#saveTimer)
    this.#saveTimer = undefined
    const { runs, networks } = this.#journal
    const unsaved = [...this.#unsaved]
    this.#unsaved.clear()
    if (unsaved.length === 0) return
    this.#around.reporter.contain('store token counts', () =>
      this.#journal.inBackground(() => {
        for (const work of unsaved) runs.saveUsage(work.run)
        for (const network of new Set(unsaved.map(work => work.network))) networks.saveTokens(network)
      }),
    )
  }
}
