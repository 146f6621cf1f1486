// The Workhitch core. It owns the runs, the journal and the agents, so that a network is only a translation.
import type { Context } from '@deepseek-ai/cordis'
import { checkpointTurns, currentProfile, followTurns, keepRowEdits, shortenSessionSearches } from '@workhitch/dsh-host'
import { Redactor, Reporter } from '@workhitch/dsh-link'
import type { Config } from './config.ts'
import { Core } from './core.ts'
import { addInstructions } from './instructions.ts'
import { offerControl } from './operator/control.ts'
import { stateFolder } from './operator/state-folder.ts'
import { routePrompts } from './person.ts'
import { keepNetworksApart } from './reservations.ts'

export { Config } from './config.ts'
export type { FenceVerdict } from './fence/probe.ts'
export type * from './network.ts'
export type * from './operator/guide.ts'
export type * from './operator/model.ts'
export type * from './run.ts'
export type * from './service.ts'

export const name = 'workhitch'
export const inject = ['agents', 'agentLoop', 'systemPrompt', 'tools', 'userQuestions']

export function apply(ctx: Context, config: Config): void {
  const profile = currentProfile(ctx)
  const redactor = new Redactor()
  const folder = stateFolder(profile)
  const reporter = new Reporter(redactor, (id, status) => ctx.emit('workhitch/link', id, status))
  const around = { ctx, config, folder, redactor, reporter }
  const core = new Core(around)
  const closeControl = offerControl(around, core.operator)

  keepRowEdits(ctx, name)
  followTurns(ctx, (session, event) => core.hear(session, event))
  checkpointTurns(ctx, agent => core.beginningOf(agent))
  shortenSessionSearches(ctx)
  routePrompts(ctx, core)
  addInstructions(ctx, core)
  keepNetworksApart(ctx, core)
  ctx.effect(() => () => core.close().finally(closeControl))
  ctx.provide('workhitch', core)
}
