// The life of runs on record: accepted, begun, ended. Each step is in the journal before anyone hears of it.
import { randomUUID } from 'node:crypto'
import { failures } from './failures.ts'
import { type Journal, RETRY_WRITE_MS } from './journal/journal.ts'
import type { OutboxRef } from './journal/outbox.ts'
import type { StoredRun } from './journal/runs.ts'
import type { RunRequest } from './network.ts'
import type { Ending, Outcome, RunEvent } from './run.ts'
import type { Surroundings } from './surroundings.ts'
import { Work } from './work.ts'

const MAX_TITLE_LENGTH = 200

export interface LedgerListener {
  onEvent(work: Work, event: RunEvent): void
  onOutboxEntry(entry: OutboxRef): void
}

export class Ledger {
  readonly #around: Surroundings
  readonly #journal: Journal
  readonly #listener: LedgerListener
  /** By network, then by run id, oldest first. */
  readonly #open = new Map<string, Map<string, Work>>()
  /** Endings that the journal could not take yet, in order. */
  readonly #unwritten: (() => void)[] = []
  #retryTimer?: NodeJS.Timeout

  constructor(around: Surroundings, journal: Journal, listener: LedgerListener) {
    this.#around = around
    this.#journal = journal
    this.#listener = listener
  }

  /** Ends the runs that had begun when the last process stopped, and returns those that were still queued. */
  recover(): Work[] {
    const unfinished = this.#journal.runs.unfinished().map(run => this.#track(run))
    for (const work of unfinished) if (work.run.state !== 'queued') this.end(work, failures.interrupted)
    return unfinished.filter(work => !work.signal.aborted)
  }

  open(network: string): Map<string, Work> {
    const open = this.#open.get(network) ?? new Map<string, Work>()
    this.#open.set(network, open)
    return open
  }

  allOpen(): Work[] {
    return [...this.#open.values()].flatMap(open => [...open.values()])
  }

  find(network: string, id: string): StoredRun | undefined {
    return this.open(network).get(id)?.run ?? this.#journal.runs.find(network, id)
  }

  accept(network: string, request: RunRequest, { inBackground = false } = {}): Work {
    const write = (): StoredRun => {
      const stored = this.#insert(network, request, this.#around.redactor.text(request.text))
      this.#journal.networks.countRun(network, request.conversation, request.isFromBot === true)
      return stored
    }
    // With a live agent, the run begins at once.
    return this.#track(this.#commit(inBackground, write, { expectsMore: true }))
  }

  /** Stores the run and its ending in one commit, so that no crash can leave a refused run queued. */
  refuse(network: string, request: RunRequest, outcome: Outcome): StoredRun {
    const ending = this.#endingOf(outcome, { input: 0, output: 0 })
    const [work, entry] = this.#journal.transaction(() => {
      const refused = new Work(this.#insert(network, request, ''))
      return [refused, this.#writeEnding(refused, ending, Date.now(), true)] as const
    })
    Object.assign(work.run, { state: ending.state, endedAtMs: Date.now() })
    // Later, so that the network can acknowledge the request before it hears of the ending.
    queueMicrotask(() => this.#announce(work, ending, entry))
    return work.run
  }

  /** Records a turn that the agent began by itself as a run of its own, after the pattern of an earlier one. */
  acceptOwnTurn(earlier: StoredRun, isReported: boolean): Work {
    const { network, conversation, sessionId, title, data } = earlier
    const run = { network, conversation, sessionId, title, data, options: { isSilent: !isReported } }
    return this.#journal.transaction(() => {
      const work = new Work(this.#journal.runs.insert({ ...run, id: `own-${randomUUID()}`, origin: 'agent' }, ''))
      this.begin(work)
      this.open(network).set(work.run.id, work)
      return work
    })
  }

  /** The run's first step waits until this is on disk. */
  begin({ run, signal }: Work): void {
    signal.throwIfAborted()
    const startedAtMs = Date.now()
    this.#journal.inBackground(() => this.#journal.runs.begin(run, startedAtMs))
    Object.assign(run, { state: 'running', startedAtMs })
  }

  report(work: Work, event: RunEvent): void {
    if (work.signal.aborted) return
    if (event.type === 'tool-call') work.note(`called ${event.name}`)
    this.#listener.onEvent(work, event)
  }

  /**
   * The first ending stands. A run that joined another's turn ends `undelivered`, as that one answers for both.
   * `inBackground` is for a caller that tells nobody: only the delivery waits for the disk then.
   */
  end(work: Work, outcome: Outcome, { undelivered = false, inBackground = false } = {}): void {
    if (work.signal.aborted) return
    const { run } = work
    const ending = this.#endingOf(outcome, work.usage)
    const endedAtMs = Date.now()
    Object.assign(run, { state: ending.state, endedAtMs })
    this.open(run.network).delete(run.id)
    this.#unwritten.push(() => {
      const entry = this.#commit(inBackground, () =>
        this.#writeEnding(work, ending, endedAtMs, !undelivered && !run.options.isSilent),
      )
      this.#unwritten.shift()
      if (!undelivered) this.#announce(work, ending, entry && { ...entry, isSyncing: inBackground })
    })
    work.markEnded()
    if (!this.#retryTimer) this.#writeEndings()
  }

  close(): void {
    this.#writeEndings()
    clearTimeout(this.#retryTimer)
  }

  #commit<Result>(inBackground: boolean, write: () => Result, options?: { expectsMore: boolean }): Result {
    return inBackground ? this.#journal.inBackground(write, options) : this.#journal.transaction(write)
  }

  /** An answer that a full disk refuses is kept in memory until there is room. */
  #writeEndings(): void {
    const wasFailing = this.#retryTimer !== undefined
    clearTimeout(this.#retryTimer)
    this.#retryTimer = undefined
    try {
      while (this.#unwritten[0]) this.#unwritten[0]()
    } catch (error) {
      if (!wasFailing) this.#around.reporter.fault("store a run's ending, and will keep trying", error)
      this.#retryTimer = setTimeout(() => this.#writeEndings(), RETRY_WRITE_MS)
    }
  }

  /** Call it inside a transaction. */
  #writeEnding(
    { run, isInHistory, moments }: Work,
    ending: Ending,
    atMs: number,
    isDelivered: boolean,
  ): OutboxRef | undefined {
    const { runs, notes, outbox, networks } = this.#journal
    runs.end(run, ending, atMs, moments)
    networks.saveTokens(run.network)
    if (isInHistory) notes.removeBefore(run)
    return isDelivered ? outbox.add(run.network, run.conversation, ending, run.seq) : undefined
  }

  #announce(work: Work, ending: Ending, entry: OutboxRef | undefined): void {
    this.#listener.onEvent(work, { type: 'ended', ending })
    if (entry) this.#listener.onOutboxEntry(entry)
  }

  #endingOf(outcome: Outcome, usage: Ending['usage']): Ending {
    const masked = 'failure' in outcome ? this.#around.redactor.json(outcome) : outcome
    return { ...masked, usage: { ...usage } }
  }

  #insert(network: string, request: RunRequest, text: string): StoredRun {
    const { redactor } = this.#around
    const { id, conversation, sessionId, role, timeoutMs, cwd, lane, joinsTurn } = request
    const title = redactor.text(request.title).slice(0, MAX_TITLE_LENGTH).toWellFormed().trim() || network
    const run = { network, id, conversation, sessionId, role, title, data: redactor.json(request.data) }
    return this.#journal.runs.insert({ ...run, origin: 'network', options: { timeoutMs, cwd, lane, joinsTurn } }, text)
  }

  #track(run: StoredRun): Work {
    const work = new Work(run)
    this.open(run.network).set(run.id, work)
    return work
  }
}
