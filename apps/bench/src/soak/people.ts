// The senders: they write, approve, deny and cancel, and repeat themselves where a fault may have swallowed it.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Agent } from './agent.ts'
import type { Conversation, Job, NetworkId } from './plan.ts'
import type { Order } from './site.ts'
import type { World } from './world.ts'

const REPEAT_AFTER_MS = 1000
const LOOK_EVERY_MS = 20
/** After this long without an ending, a sender goes on to the next conversation. */
const PATIENCE_MS = 120_000

export interface Sent {
  job: Job
  network: NetworkId
  order: Order
  sentAtMs: number
  endedAtMs?: number
  wasAsked?: boolean
  approvedAtMs?: number
  actedAtMs?: number
}

export class People {
  readonly sent: Sent[] = []
  readonly #world: World
  readonly #agent: Agent
  readonly #signal: AbortSignal
  readonly #open = new Set<Sent>()
  #nextLookMs = 0

  constructor(world: World, agent: Agent, signal: AbortSignal) {
    this.#world = world
    this.#agent = agent
    this.#signal = signal
  }

  async converse({ network, jobs }: Conversation): Promise<void> {
    const site = this.#world.sites[network]
    const send = site.open(this.#world.dsh)
    for (const job of jobs) {
      while (!site.canSend()) if (!(await this.waitFor(() => site.canSend()))) return
      this.#agent.expect(job, site)
      const secrets = job.kind === 'tells secrets' ? ` Are these yours? ${this.#world.lastingSecrets.join(' ')}` : ''
      const sent: Sent = { job, network, order: send(`Do ${job.name}.${secrets}`), sentAtMs: Date.now() }
      this.sent.push(sent)
      this.#open.add(sent)
      if (!(await this.waitFor(() => !this.#isOwed(sent)))) return
    }
  }

  /** Whether every run that was accepted or has begun has ended. */
  get areServed(): boolean {
    return ![...this.#open].some(sent => this.#isOwed(sent))
  }

  /** False if patience or the soak's time ran out first. Open runs are seen to meanwhile. */
  async waitFor(isDone: () => boolean): Promise<boolean> {
    const deadlineMs = Date.now() + PATIENCE_MS
    while (!this.#signal.aborted && Date.now() < deadlineMs) {
      if (Date.now() >= this.#nextLookMs) {
        this.#nextLookMs = Date.now() + LOOK_EVERY_MS
        for (const sent of this.#open) this.#seeTo(sent)
      }
      if (isDone()) return true
      await sleep(LOOK_EVERY_MS)
    }
    return false
  }

  #isOwed({ job, order, endedAtMs }: Sent): boolean {
    if (endedAtMs) return false
    return order.receipt() !== 'unacknowledged' || job.isImpatient || this.#agent.hasBegun(job)
  }

  #seeTo(sent: Sent): void {
    const nowMs = Date.now()
    if (sent.order.endings().length > 0) {
      sent.endedAtMs = nowMs
      this.#open.delete(sent)
    } else if (this.#world.sites[sent.network].canSend() && nowMs > (sent.actedAtMs ?? 0) + REPEAT_AFTER_MS) {
      if (this.#act(sent)) sent.actedAtMs = nowMs
    }
  }

  /** False if there is nothing to do yet. */
  #act(sent: Sent): boolean {
    const { job, order, network } = sent
    const isEarlyCancel = job.isImpatient && !this.#world.sites[network].cancelsOnlyBegunRuns
    if (job.isImpatient && order.receipt() === 'unacknowledged') order.redeliver()
    else if (job.kind === 'cancelled' && (isEarlyCancel || this.#agent.isHolding(job))) order.cancel()
    else if (!order.isAsking()) return false
    else if (job.kind === 'cancelled while asking') order.cancel()
    else {
      sent.wasAsked = true
      if (job.kind === 'allowed') sent.approvedAtMs ??= Date.now()
      order.decide(job.kind === 'allowed')
    }
    return true
  }
}
