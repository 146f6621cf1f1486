import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-system-prompt'
import type {} from '@deepseek-ai/dsh-tools'

/** Why the agent may not use the tool, in words for the model; `undefined` if it may. */
export type ToolRefusal = (agent: Agent, toolName: string) => string | undefined

/**
 * Leaves refused tools out of an agent's requests, and stops a call that the model makes regardless.
 * It asks for each agent anew, because DSH's own per-agent restrictions do not bind subagents.
 */
export function filterTools(ctx: Context, refusalOf: ToolRefusal): void {
  ctx.tools.guard(({ agent, name }) => agent && refusalOf(agent, name))
  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const assembly = await next()
    return agent ? { ...assembly, tools: assembly.tools.filter(tool => !refusalOf(agent, tool.name)) } : assembly
  })
}
