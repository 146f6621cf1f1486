// The interaction bridge: a remote agent's approvals, questions and plan reviews, as requests that any network can show.
import type { Context } from '@deepseek-ai/cordis'
import { serveApprovals } from './approvals.ts'
import { lendAskTool } from './ask-tool.ts'
import { Bridge } from './bridge.ts'
import type { Config } from './config.ts'
import { serveQuestions } from './questions.ts'

export { Config } from './config.ts'
export type * from './request.ts'
export type * from './service.ts'

export const name = 'workhitch-interactions'
export const inject = ['workhitch', 'agents', 'tools', 'userQuestions']

export function apply(ctx: Context, config: Config): void {
  const bridge = new Bridge(ctx, config)
  serveApprovals(ctx, bridge)
  serveQuestions(ctx, bridge)
  lendAskTool(ctx, bridge)
  ctx.provide('workhitchInteractions', bridge)
  ctx.effect(() => () => bridge.close())
}
