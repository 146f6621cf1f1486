// Follows every agent's turns, to know for whom it works.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { followTurns, rootSessionId } from '@workhitch/dsh-host'
import type { Caller } from './policy.ts'

/** `onTurn` is called when an agent takes up a message, which is before DSH lists its tools for the model. */
export function followCallers(ctx: Context, onTurn: (agent: Agent) => void): (agent: Agent) => Caller {
  const { workhitch, agents } = ctx
  /** When a person on this machine began the turn that a remote conversation is in. */
  const localTurns = new WeakMap<Agent, number>()

  // The core loads first, so it has heard each event before this listener does.
  followTurns(ctx, (session, event) => {
    if (event.type !== 'claimed' && event.type !== 'turn-ended') return
    const agent = agents.get(session.id)
    if (!agent) return
    if (event.type === 'turn-ended' || workhitch.activeRun(agent)) localTurns.delete(agent)
    else if (event.isFromLocalUser && !localTurns.has(agent)) localTurns.set(agent, Date.now())
    if (event.type === 'claimed') onTurn(agent)
  })

  return agent => {
    const rootId = rootSessionId(ctx, agent.session) as SessionId
    const isSubagent = rootId !== agent.id
    const network = workhitch.networkOf(agent)
    if (network === undefined) return { kind: 'local', isSubagent }
    // A subagent that outlives its turn must not inherit the standing of a later one.
    const belongsTo = (beganAtMs: number | undefined): boolean =>
      beganAtMs !== undefined && (!isSubagent || beganAtMs <= agent.session.header.createdAt)
    const root = agents.get(rootId)
    if (root && belongsTo(localTurns.get(root))) return { kind: 'local', isSubagent }
    const run = root && workhitch.activeRun(root)?.run
    const sharesToolsOf = (other: string): boolean => workhitch.sharesToolsOf(agent, other)
    return { kind: 'remote', isSubagent, network, sharesToolsOf, run: belongsTo(run?.startedAtMs) ? run : undefined }
  }
}
