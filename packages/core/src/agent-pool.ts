// The live agents, one for each conversation in use. An idle one is released, and resumed when it is needed again.
import type { Agent } from '@deepseek-ai/dsh-agent'
import { type AgentRequest, hasBackgroundWork, isRelayed, openAgent, presentSession } from '@workhitch/dsh-host'
import type { Surroundings } from './surroundings.ts'
import { Tasks } from './waiting.ts'

/** How soon an agent that had background work is looked at again. */
const RECHECK_MS = 1000
/** Lets the last run's ending go out first: disposing of an agent holds up the process for some milliseconds. */
const DISMISSAL_DELAY_MS = 10

interface Member {
  sessionId: string
  opening: Promise<Agent>
  agent?: Agent
  dispose?: () => Promise<void>
  leases: number
  /** Release it at the first chance, background work or not. */
  dismissed: boolean
  timer?: NodeJS.Timeout
}

export interface Lease {
  agent: Promise<Agent>
  release(): void
}

export class AgentPool {
  readonly #around: Surroundings
  readonly #onReleased: (sessionId: string) => void
  readonly #tasks: Tasks
  /** Least recently used first. */
  readonly #members = new Map<string, Member>()
  readonly #closing = new Map<string, Promise<void>>()

  constructor(around: Surroundings, onReleased: (sessionId: string) => void) {
    this.#around = around
    this.#onReleased = onReleased
    this.#tasks = new Tasks((doing, error) => around.reporter.fault(doing, error))
  }

  /** Runs share one opening, so a run that is cancelled meanwhile leaves no half-made agent behind. */
  lease(request: AgentRequest, title: string): Lease {
    const member = this.#members.get(request.sessionId) ?? this.#admit(request, title)
    this.#members.delete(member.sessionId)
    this.#members.set(member.sessionId, member)
    clearTimeout(member.timer)
    member.leases++
    return {
      agent: member.opening,
      release: () => {
        member.leases--
        this.#releaseAfter(member, member.dismissed ? DISMISSAL_DELAY_MS : this.#around.config.idleAgentMs)
        this.#trim()
      },
    }
  }

  dismiss(sessionId: string): void {
    const member = this.#members.get(sessionId)
    if (!member) return
    member.dismissed = true
    this.#releaseAfter(member, DISMISSAL_DELAY_MS)
  }

  /** For an agent that something else has disposed. */
  forget(sessionId: string): void {
    const member = this.#members.get(sessionId)
    if (member?.agent) this.#release(member)
  }

  async close(): Promise<void> {
    for (const member of this.#members.values()) this.#release(member)
    await this.#tasks.settled()
  }

  #admit(request: AgentRequest, title: string): Member {
    const { ctx } = this.#around
    const open = async (): Promise<Agent> => {
      await this.#closing.get(request.sessionId)
      const opened = await openAgent(ctx, request)
      const { agent } = opened
      Object.assign(member, { agent, dispose: () => opened.dispose() })
      if (opened.isNew) this.#tasks.run(`title session ${agent.id}`, presentSession(ctx, agent, title, request.cwd))
      // After a kill, DSH's inbox may still hold a message whose fate the journal has settled.
      for (const message of [...agent.inbox.nextTurn, ...agent.inbox.nextStep]) {
        if (isRelayed(message)) agent.inbox.remove(message.id)
      }
      return agent
    }
    const member: Member = { sessionId: request.sessionId, opening: open(), leases: 0, dismissed: false }
    // The runs that wait for this agent report the failure.
    member.opening.catch(() => this.#release(member))
    return member
  }

  #isReleasable({ agent, leases, dismissed }: Member): boolean {
    if (leases > 0 || agent?.status !== 'idle') return false
    return dismissed || !hasBackgroundWork(this.#around.ctx, agent)
  }

  #releaseAfter(member: Member, delayMs: number): void {
    clearTimeout(member.timer)
    if (member.leases > 0 || this.#members.get(member.sessionId) !== member) return
    const check = (): void =>
      this.#isReleasable(member) ? this.#release(member) : this.#releaseAfter(member, RECHECK_MS)
    member.timer = setTimeout(() => this.#around.reporter.contain('release an agent', check), delayMs).unref()
  }

  #trim(): void {
    let excess = this.#members.size - this.#around.config.maxLiveAgents
    for (const member of this.#members.values()) {
      if (excess <= 0) return
      if (member.leases > 0) continue
      // Not at once: the agent that has just ended its turn is not idle yet.
      this.#releaseAfter(member, 0)
      if (!member.agent || !hasBackgroundWork(this.#around.ctx, member.agent)) excess--
    }
  }

  #release(member: Member): void {
    const { sessionId } = member
    if (this.#members.get(sessionId) !== member) return
    clearTimeout(member.timer)
    this.#members.delete(sessionId)
    const closing = member.opening
      .catch(() => {})
      .then(() => member.dispose?.())
      .catch((error: unknown) => this.#around.reporter.fault(`release session ${sessionId}`, error))
      .then(() => {
        if (this.#closing.get(sessionId) === closing) this.#closing.delete(sessionId)
        if (!this.#members.has(sessionId)) this.#onReleased(sessionId)
      })
    this.#closing.set(sessionId, closing)
    this.#tasks.run(`release session ${sessionId}`, closing)
  }
}
