import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-tools'
import { optionalService } from './services.ts'

/** Whether the agent lacks a tool only because its profile has no presets. What a preset leaves out is a choice. */
export function isToolLeftOut(ctx: Context, agent: Agent, name: string): boolean {
  return !optionalService(ctx, 'agentPresets') && !ctx.tools.get(name, agent)
}
