// DSH's approvals as requests that show the real call.
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { ApprovalOutcome } from '@workhitch/dsh-host'
import type { Bridge } from './bridge.ts'
import type { Approval, Closing } from './request.ts'

/** Other tools have a `command` too, which is no shell's. */
const SHELL_TOOLS = new Set(['bash', 'pwsh'])

export function isGranted(closing: Closing): boolean {
  return closing.reason === 'answered' && closing.answer.kind === 'decision' && closing.answer.allow
}

export function serveApprovals(ctx: Context, bridge: Bridge): void {
  const executionOf = followExecutions(ctx)
  ctx.on('workhitch/approval', async (active, { toolName, callId, reason, signal }, next): Promise<ApprovalOutcome> => {
    if (!bridge.canShow('approval', active.run)) return next()
    const args = callId && (executionOf(active.agent, callId)?.arguments ?? active.toolCall(callId)?.args)
    const approval: Approval = {
      kind: 'approval',
      toolName,
      callId,
      reason,
      args,
      ...placeOf(toolName, args, active.cwd),
    }
    const closing = await active.waitForPerson(bridge.ask(active, approval, signal))
    if (closing.reason === 'answered') return isGranted(closing) ? 'allowed-once' : 'rejected'
    return closing.reason === 'unavailable' ? 'unavailable' : 'cancelled'
  })
}

function placeOf(toolName: string, args: unknown, cwd: string): Pick<Approval, 'command' | 'cwd'> {
  const { command, workdir } = Object(args) as Record<string, unknown>
  if (!SHELL_TOOLS.has(toolName) || typeof command !== 'string') return { cwd }
  return { command, cwd: typeof workdir === 'string' ? resolve(cwd, workdir) : cwd }
}

/** An approval comes without arguments, and a call that a `run_code` program makes is not in the turn's log. */
function followExecutions(ctx: Context): (agent: Agent, callId: string) => ToolExecution | undefined {
  const executions = new WeakMap<Agent, Map<string, ToolExecution>>()
  ctx.on(
    'tools/pre-execute',
    (exec, next) => {
      if (exec.agent) executions.set(exec.agent, (executions.get(exec.agent) ?? new Map()).set(exec.callId, exec))
      return next()
    },
    { prepend: true },
  )
  ctx.on('tools/result', ({ agent, callId }) => {
    if (agent) executions.get(agent)?.delete(callId)
  })
  return (agent, callId) => executions.get(agent)?.get(callId)
}
