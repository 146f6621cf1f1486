// The Workhitch core. It owns the runs, the journal and the agents, so that a network is only a translation.
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { currentProfile, followTurns, keepRowEdits } from '@workhitch/dsh-host'
import { Redactor, Reporter } from '@workhitch/dsh-link'
import type { Config } from './config.ts'
import { Core } from './core.ts'
import { addInstructions } from './instructions.ts'
import { routePrompts } from './person.ts'
import { keepNetworksApart } from './reservations.ts'

export { Config } from './config.ts'
export type * from './network.ts'
export type * from './operator/model.ts'
export type * from './run.ts'
export type * from './service.ts'

export const name = 'workhitch'
export const inject = ['agents', 'agentLoop', 'systemPrompt', 'tools', 'userQuestions']

export function apply(ctx: Context, config: Config): void {
  const profile = currentProfile(ctx)
  const redactor = new Redactor()
  const folder = join(profile.home, 'workhitch', profile.name)
  const reporter = new Reporter(redactor, (id, status) => ctx.emit('workhitch/link', id, status))
  const core = new Core({ ctx, config, folder, redactor, reporter })

  keepRowEdits(ctx, name)
  followTurns(ctx, (session, event) => core.hear(session, event))
  routePrompts(ctx, core)
  addInstructions(ctx, core)
  keepNetworksApart(ctx, core)
  ctx.effect(() => () => core.close())
  ctx.provide('workhitch', core)
}
