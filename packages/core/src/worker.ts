// The parts that exist only while this process holds the journal, and the networks that are attached to them.
import { Courier } from './courier.ts'
import { Fence } from './fence/fence.ts'
import { type Journal, openJournal } from './journal/journal.ts'
import type { OutboxRef } from './journal/outbox.ts'
import { Ledger } from './ledger.ts'
import { keepPruning } from './pruning.ts'
import type { RunEvent } from './run.ts'
import { Runner } from './runner.ts'
import type { Surroundings } from './surroundings.ts'
import type { Attachment, Work } from './work.ts'

const DRAIN_CHECK_MS = 100

export class Worker {
  readonly journal: Journal
  readonly ledger: Ledger
  readonly runner: Runner
  readonly fence: Fence
  isDraining = false
  readonly #around: Surroundings
  readonly #attached = new Map<string, { attachment: Attachment; courier: Courier; isPaused: boolean }>()
  readonly #closing = new AbortController()
  readonly #pruning: Promise<void>

  constructor(around: Surroundings) {
    this.#around = around
    this.journal = openJournal(around.folder)
    this.ledger = new Ledger(around, this.journal, {
      onEvent: (work, event) => this.#publish(work, event),
      onOutboxEntry: entry => this.send(entry),
    })
    this.runner = new Runner(around, this.journal, this.ledger, network => this.#attached.get(network)?.attachment)
    this.fence = new Fence(around, agent => this.runner.conversationOf(agent.session))
    try {
      for (const work of this.ledger.recover()) this.runner.enqueue(work)
    } catch (error) {
      this.journal.close()
      throw error
    }
    this.#pruning = keepPruning(around, this.journal, this.ledger, this.#closing.signal)
  }

  /** The network is attached paused, and stays attached until the attachment's signal aborts. */
  attach(network: string, attachment: Attachment): Courier {
    const courier = new Courier(this.#around, this.journal, network, attachment)
    this.#attached.set(network, { attachment, courier, isPaused: true })
    if (this.journal.networks.isPaused(network)) this.#reportPause(network, true)
    attachment.signal.addEventListener('abort', () => {
      this.#attached.delete(network)
      this.#applyLimit(network)
    })
    return courier
  }

  setPausedByNetwork(network: string, isPaused: boolean): void {
    const attached = this.#attached.get(network)
    if (attached) attached.isPaused = isPaused
    this.#applyLimit(network)
  }

  /** By the operator. */
  isHeldBack(network: string): boolean {
    return this.isDraining || this.journal.networks.isPaused(network)
  }

  setPausedByOperator(network: string, isPaused: boolean): void {
    if (this.journal.networks.isPaused(network) === isPaused) return
    this.journal.networks.setPaused(network, isPaused)
    if (this.#attached.has(network)) this.#reportPause(network, isPaused)
    this.#applyLimit(network)
    if (!isPaused) this.#attached.get(network)?.attachment.driver.onResumed?.()
  }

  /** Queued runs stay in the journal, and so does whatever cannot be delivered now. */
  drain(onDrained: () => void): void {
    if (this.isDraining) return
    this.isDraining = true
    this.#around.reporter.line('draining: DSH exits when the runs under way have ended')
    for (const network of this.#attached.keys()) this.#applyLimit(network)
    const timer = setInterval(() => {
      const isQuiet = this.runner.scheduler.isIdle && this.ledger.allOpen().every(work => !work.turn)
      if (!isQuiet || [...this.#attached.values()].some(({ courier }) => !courier.isIdle)) return
      clearInterval(timer)
      onDrained()
    }, DRAIN_CHECK_MS)
    this.#closing.signal.addEventListener('abort', () => clearInterval(timer))
  }

  retry(entry: OutboxRef): void {
    const courier = this.#attached.get(entry.network)?.courier
    if (this.journal.outbox.restore(entry.id)) courier?.add(entry, { inDoubt: true })
    else courier?.hurry()
  }

  /** The entry of a network that is not attached waits in the journal. */
  send(entry: OutboxRef): void {
    this.#attached.get(entry.network)?.courier.add(entry)
  }

  async close(driversStopped: Promise<unknown>): Promise<void> {
    this.#closing.abort()
    await Promise.all([this.runner.close(), this.#pruning, driversStopped])
    this.ledger.close()
    await this.journal.synced().catch(() => {})
    this.journal.close()
    await this.fence.close()
  }

  #applyLimit(network: string): void {
    const attached = this.#attached.get(network)
    const mayStart = attached && !attached.isPaused && !this.isHeldBack(network)
    this.runner.scheduler.setLimit(network, mayStart ? attached.attachment.terms.maxRunningRuns : 0)
  }

  #reportPause(network: string, isPaused: boolean): void {
    this.#around.reporter.line(
      isPaused ? `paused ${network}: its work waits for "workhitch resume"` : `resumed ${network}`,
    )
  }

  #publish({ run }: Work, event: RunEvent): void {
    const { ctx, reporter } = this.#around
    reporter.contain('announce a run event', () => ctx.events.emit('workhitch/run-event', run, event))
    const driver = run.options.isSilent ? undefined : this.#attached.get(run.network)?.attachment.driver
    reporter.contain(`pass a run event to ${run.network}`, () => driver?.onRunEvent?.(run, event))
  }
}
