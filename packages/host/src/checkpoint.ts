// DSH syncs a session's log twice before a turn's first model request: as the step is prepared, and just before the
// request. The first covers only the message's way through the inbox, and holds up all preparation meanwhile.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Session } from '@deepseek-ai/dsh-session'
import { call, wrapService } from './wrap-service.ts'

/**
 * Puts the caller's own record of a turn in the place of that first sync. `recordOf` is asked before every step.
 * If it gives a promise, nothing of the step happens until that resolves, and a rejection fails the turn.
 */
export function checkpointTurns(ctx: Context, recordOf: (agent: Agent) => Promise<void> | undefined): void {
  /** The length of each log whose next sync can be left out, unless it has grown. */
  const excused = new Map<Session, number>()

  ctx.on(
    'agent/pre-step',
    async ({ agent }, next) => {
      const record = recordOf(agent)
      if (!record) return next()
      await record
      excused.set(agent.session, agent.session.seq)
      return next().finally(() => excused.delete(agent.session))
    },
    { prepend: true },
  )

  ctx.effect(() =>
    wrapService(ctx, 'sessions', ['flush'], (original, self, _name, args) => {
      const [session] = args as [Session]
      const isExcused = excused.get(session) === session.seq
      excused.delete(session)
      return isExcused ? Promise.resolve(true) : call(original.flush, self, args)
    }),
  )
}
