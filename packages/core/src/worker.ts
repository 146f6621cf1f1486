// The parts that exist only while this process holds the journal, and the networks that are attached to them.
import { Courier } from './courier.ts'
import { type Journal, openJournal } from './journal/journal.ts'
import type { OutboxRef } from './journal/outbox.ts'
import { Ledger } from './ledger.ts'
import { keepPruning } from './pruning.ts'
import type { RunEvent } from './run.ts'
import { Runner } from './runner.ts'
import type { Surroundings } from './surroundings.ts'
import type { Attachment, Work } from './work.ts'

export class Worker {
  readonly journal: Journal
  readonly ledger: Ledger
  readonly runner: Runner
  readonly #around: Surroundings
  readonly #attached = new Map<string, { attachment: Attachment; courier: Courier }>()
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
    try {
      for (const work of this.ledger.recover()) this.runner.enqueue(work)
    } catch (error) {
      this.journal.close()
      throw error
    }
    this.#pruning = keepPruning(around, this.journal, this.ledger, this.#closing.signal)
  }

  /** The network stays attached until the attachment's signal aborts. */
  attach(network: string, attachment: Attachment): Courier {
    const courier = new Courier(this.#around, this.journal, network, attachment)
    this.#attached.set(network, { attachment, courier })
    attachment.signal.addEventListener('abort', () => {
      this.runner.scheduler.setLimit(network, 0)
      this.#attached.delete(network)
    })
    return courier
  }

  /** The entry of a network that is not attached waits in the journal. */
  send(entry: OutboxRef): void {
    this.#attached.get(entry.network)?.courier.add(entry)
  }

  async close(driversStopped: Promise<unknown>): Promise<void> {
    this.#closing.abort()
    await Promise.all([this.runner.close(), this.#pruning, driversStopped])
    this.ledger.close()
    this.journal.close()
  }

  #publish({ run }: Work, event: RunEvent): void {
    const { ctx, reporter } = this.#around
    reporter.contain('announce a run event', () => ctx.emit('workhitch/run-event', run, event))
    const driver = run.options.isSilent ? undefined : this.#attached.get(run.network)?.attachment.driver
    reporter.contain(`pass a run event to ${run.network}`, () => driver?.onRunEvent?.(run, event))
  }
}
