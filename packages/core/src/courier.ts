// Empties one network's outbox while its link is ready. An entry leaves the journal only when it is confirmed.
import { backoffDelayMs, describeError, withAnySignal } from '@workhitch/dsh-link'
import pLimit from 'p-limit'
import { MAX_TIMER_MS } from './config.ts'
import { type Journal, RETRY_WRITE_MS } from './journal/journal.ts'
import type { OutboxRef } from './journal/outbox.ts'
import type { Delivery, Undeliverable } from './network.ts'
import type { Ending } from './run.ts'
import type { Surroundings } from './surroundings.ts'
import { pause, Tasks, untilAborted } from './waiting.ts'
import type { Attachment } from './work.ts'

const BACKOFF = { initialMs: 250, maxMs: 60_000 }
const MAX_SENDS_AT_ONCE = 16
/** After this many failures in a row, an entry stops holding back the later ones of its conversation. */
const FAILURES_BEFORE_OVERTAKING = 5

export class Courier {
  readonly #around: Surroundings
  readonly #journal: Journal
  readonly #attachment: Attachment
  readonly #tasks: Tasks
  readonly #limit = pLimit(MAX_SENDS_AT_ONCE)
  /** For each conversation, the moment when its last entry lets the next one go. */
  readonly #tails = new Map<string, Promise<void>>()
  /** Aborts, and is replaced, whenever the link becomes ready or stops being so. */
  #linkChange = new AbortController()
  #isReady = false

  constructor(around: Surroundings, journal: Journal, network: string, attachment: Attachment) {
    this.#around = around
    this.#journal = journal
    this.#attachment = attachment
    this.#tasks = new Tasks((doing, error) => around.reporter.fault(doing, error))
    // Whoever held these before may have been sending them.
    for (const entry of journal.outbox.pending(network)) this.add(entry, { inDoubt: true })
  }

  setReady(isReady: boolean): void {
    if (isReady === this.#isReady) return
    this.#isReady = isReady
    this.hurry()
  }

  /** Ends every wait between attempts. */
  hurry(): void {
    this.#linkChange.abort()
    this.#linkChange = new AbortController()
  }

  add(entry: OutboxRef, { inDoubt = false } = {}): void {
    const ahead = this.#tails.get(entry.conversation)
    const { promise: tail, resolve } = Promise.withResolvers<void>()
    this.#tails.set(entry.conversation, tail)
    const letNextGo = (): void => {
      if (this.#tails.get(entry.conversation) === tail) this.#tails.delete(entry.conversation)
      resolve()
    }
    const sending = Promise.resolve(ahead).then(() => this.#sendUntilSettled(entry, inDoubt, letNextGo))
    this.#tasks.run('deliver a message', sending.finally(letNextGo))
  }

  /** Whether it has nothing left that it could send now. */
  get isIdle(): boolean {
    return !this.#isReady || this.#tails.size === 0
  }

  /** Resolves once the row's signal has aborted and all sends have stopped. */
  stopped(): Promise<void> {
    return this.#tasks.settled()
  }

  async #sendUntilSettled(entry: OutboxRef, wasInDoubt: boolean, letNextGo: () => void): Promise<void> {
    const { signal } = this.#attachment
    let inDoubt = wasInDoubt
    let failures = 0
    const wait = (ms: number): Promise<void> => withAnySignal([signal, this.#linkChange.signal], any => pause(ms, any))
    while (!signal.aborted) {
      if (!this.#isReady) {
        failures = 0
        await wait(MAX_TIMER_MS)
        continue
      }
      try {
        if (await this.#limit(() => this.#attempt(entry, inDoubt))) return
      } catch (error) {
        inDoubt = true
        if (++failures === FAILURES_BEFORE_OVERTAKING) {
          this.#around.reporter.line(
            `${entry.network} keeps trying to deliver outbox entry ${entry.id}: ${describeError(error)}`,
          )
          letNextGo()
        }
        const { retryAfterMs = 0 } = Object(error) as { retryAfterMs?: number }
        if (this.#isReady) await wait(Math.min(Math.max(retryAfterMs, backoffDelayMs(BACKOFF, failures)), MAX_TIMER_MS))
      }
    }
  }

  /** False if the link was lost while the entry waited for its turn. */
  async #attempt({ id, network, conversation, isSyncing }: OutboxRef, inDoubt: boolean): Promise<boolean> {
    const { driver, signal } = this.#attachment
    // If a power cut undid an ending that was sent, its run would get a second one.
    if (isSyncing || inDoubt) await this.#journal.synced()
    if (!this.#isReady || signal.aborted) return false
    const { outbox, runs } = this.#journal
    const entry = outbox.read(id)
    if (!entry) return true
    const run = entry.runSeq === null ? undefined : runs.bySeq(entry.runSeq)
    const delivery: Delivery<unknown, unknown> = {
      id,
      conversation,
      createdAtMs: entry.createdAtMs,
      inDoubt,
      ...(run ? { kind: 'ending', run, ending: entry.body as Ending } : { kind: 'message', message: entry.body }),
    }
    const refusal = await untilAborted(driver.deliver(delivery, signal), signal)
    await this.#record({ id, network, conversation }, refusal)
    return true
  }

  /** If the journal cannot take the network's word, only the write is repeated and not the message. */
  async #record(entry: OutboxRef, refusal: void | Undeliverable): Promise<void> {
    const { signal } = this.#attachment
    for (let isFirst = true; isFirst || !signal.aborted; isFirst = false) {
      try {
        if (refusal) setAside(this.#around, this.#journal, entry, refusal.setAside)
        else this.#journal.outbox.remove(entry.id, 'delivered')
        return
      } catch (error) {
        if (isFirst) this.#around.reporter.fault(`store that outbox entry ${entry.id} was sent`, error)
        await pause(RETRY_WRITE_MS, signal)
      }
    }
  }
}

export function setAside(
  { redactor, reporter }: Surroundings,
  journal: Journal,
  entry: OutboxRef,
  reason: string,
): void {
  journal.outbox.setAside(entry.id, redactor.text(reason))
  reporter.line(`${entry.network} set aside outbox entry ${entry.id} of conversation ${entry.conversation}: ${reason}`)
}
