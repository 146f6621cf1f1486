import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-system-prompt'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { ApprovalOutcome } from './prompts.ts'
import { optionalService, requiredService } from './services.ts'

const TOOL_GUIDANCE_ORDER = 150

/** Whether the agent lacks a tool only because its profile has no presets. What a preset leaves out is a choice. */
export function isToolLeftOut(ctx: Context, agent: Agent, name: string): boolean {
  return !optionalService(ctx, 'agentPresets') && !ctx.tools.get(name, agent)
}

/** A prompt section for each agent. It passes through a variable, so braces in it stay text. */
export function addGuidance(ctx: Context, name: string, textFor: (agent: Agent) => string): void {
  const variable = name.replaceAll(/\W/g, '_')
  ctx.systemPrompt.variable(variable, ({ agent }: { agent?: Agent }) => (agent ? textFor(agent) : ''))
  ctx.systemPrompt.section({ name, order: TOOL_GUIDANCE_ORDER, text: `{{${variable}}}` })
}

export async function requestApproval(ctx: Context, exec: ToolExecution, reason: string): Promise<ApprovalOutcome> {
  const { agent, name: toolName, callId, signal } = exec
  const approval = optionalService(ctx, 'approval')
  return agent && approval ? approval.request({ agent, toolName, callId, reason, signal }) : 'unavailable'
}

/** Reads as the calling agent, from its directory. Unlike `node:fs`, this is held to what that agent may read. */
export async function readAsAgent(
  ctx: Context,
  { agent, signal }: Pick<ToolExecution, 'agent' | 'signal'>,
  path: string,
  maxBytes: number,
): Promise<Uint8Array> {
  const fs = requiredService(ctx, 'fs')
  return fs.readBytes(await fs.resolve(path, { cwd: agent?.session.header.cwd, signal }), signal, maxBytes)
}
