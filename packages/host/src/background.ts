// The work that an agent keeps going between its turns: jobs and subagents.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Session, SessionId } from '@deepseek-ai/dsh-session'
import { cancelTurn } from './agents.ts'
import { type Job, optionalService } from './services.ts'

export function hasBackgroundWork(ctx: Context, agent: Agent): boolean {
  return liveJobs(ctx, agent).length > 0 || subagentsOf(ctx, agent).length > 0
}

/** Stops the jobs and subagents begun since the given time. Older ones are not this run's to stop. */
export function stopBackgroundWork(ctx: Context, agent: Agent, sinceMs: number, reason: string): void {
  for (const job of liveJobs(ctx, agent)) {
    if (job.startedAt >= sinceMs) optionalService(ctx, 'jobs')?.kill(job.id, jobCaller(ctx, agent), reason)
  }
  for (const child of subagentsOf(ctx, agent)) {
    if (child.session.header.createdAt < sinceMs) continue
    stopBackgroundWork(ctx, child, sinceMs, reason)
    cancelTurn(child, 'parent')
  }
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
