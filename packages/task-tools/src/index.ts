// The task-tool registry: a run gets the tools of the role that its network's server delivered with it.
import type { Context } from '@deepseek-ai/cordis'
import { addGuidance } from '@workhitch/dsh-host'
import { Registry } from './registry.ts'

export type * from './service.ts'

export const name = 'workhitch-task-tools'
export const inject = ['workhitch', 'agents', 'systemPrompt', 'tools']

export function apply(ctx: Context): void {
  const registry = new Registry(ctx)
  ctx.provide('workhitchTaskTools', registry)
  addGuidance(ctx, 'workhitch:task-tools', agent => registry.guidanceFor(agent))
  ctx.effect(() => () => registry.close())
}
