// The work that an agent keeps going between its turns: jobs and subagents.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Session, SessionId } from '@deepseek-ai/dsh-session'
import { cancelTurn } from './agents.ts'
import { type Job, optionalService, requiredService } from './services.ts'

export interface JobRequest {
  /** Begins the job's id. */
  kind: string
  label: string
  owner: Agent | undefined
  /** Resolves with what the agent reads as the job's output, also after the signal has aborted. */
  work(this: void, signal: AbortSignal): Promise<string>
}

/** Starts a job that the agent can list, read and kill, and hears the end of. Returns its id. */
export function startJob(ctx: Context, { kind, label, owner, work }: JobRequest): string {
  const run = (): object => {
    const killed = new AbortController()
    const done = work(killed.signal).then(output => ({
      status: killed.signal.aborted ? 'killed' : 'completed',
      output,
    }))
    return { done, cancel: () => killed.abort() }
  }
  return requiredService(ctx, 'jobs').start({ kind, label, owner: owner && jobCaller(ctx, owner), run })
}

export function hasBackgroundWork(ctx: Context, agent: Agent): boolean {
  return liveJobs(ctx, agent).length > 0 || subagentsOf(ctx, agent).length > 0
}

/**
 * Stops the jobs and subagents begun since the given time. Older ones are not this run's to stop.
 * Returns the session ids of those subagents, at any depth. Each will wake its parent with a notice.
 */
export function stopBackgroundWork(ctx: Context, agent: Agent, sinceMs: number, reason: string): string[] {
  for (const job of liveJobs(ctx, agent)) {
    if (job.startedAt >= sinceMs) optionalService(ctx, 'jobs')?.kill(job.id, jobCaller(ctx, agent), reason)
  }
  const children = subagentsOf(ctx, agent).filter(child => child.session.header.createdAt >= sinceMs)
  return children.flatMap(child => {
    const descendants = stopBackgroundWork(ctx, child, sinceMs, reason)
    cancelTurn(child, 'parent')
    return [child.id, ...descendants]
  })
}

/** The session at the top of a chain of subagents; any other session is its own root. */
export function rootSessionId(ctx: Context, session: Session): string {
  const parentId = delegatorOf(session)
  const parent = parentId && ctx.agents.get(parentId)
  return parent ? rootSessionId(ctx, parent.session) : (parentId ?? session.id)
}

/** A fork made in the Web UI has a parent too, but no `origin`. */
function delegatorOf({ header }: Session): SessionId | undefined {
  return header.origin === 'subagent' ? header.parentSession : undefined
}

function subagentsOf(ctx: Context, agent: Agent): Agent[] {
  return ctx.agents.list().filter(other => delegatorOf(other.session) === agent.id)
}

function liveJobs(ctx: Context, agent: Agent): Job[] {
  const visible = optionalService(ctx, 'jobs')?.list(jobCaller(ctx, agent)) ?? []
  return visible.filter(
    job => (job.ownerSession ?? job.owner) === agent.id && (job.status === 'running' || job.status === 'stopping'),
  )
}

function jobCaller(ctx: Context, agent: Agent): Agent | string {
  return optionalService(ctx, 'jobs')?.readAt ? agent.id : agent
}
