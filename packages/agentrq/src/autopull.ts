// The `<row>_autopull` tool, with which an agent looks at the intake, pauses it, or takes a task itself.
import type { ToolDefinition } from '@deepseek-ai/dsh-tools'
import * as z from 'zod'
import type { Intake } from './intake.ts'

const Arguments = z.object({ action: z.enum(['status', 'pause', 'resume', 'pull_now']) })

type Report = {
  active: boolean
  configured: boolean
  connected: boolean
  lastDeliveredTaskId: string | null
  task: { id: string; title: string; status: string; text: string } | null
}

export function autopullTool(
  name: string,
  intake: Intake,
  state: () => Pick<Report, 'configured' | 'connected'>,
): ToolDefinition {
  return {
    name,
    description:
      'Controls how this worker takes AgentRQ tasks. "pause" starts no further work until "resume", and loses none. ' +
      '"pull_now" claims the next queued task for you and returns it.',
    parameters: {
      type: 'object',
      properties: { action: { type: 'string', enum: Arguments.shape.action.options } },
      required: ['action'],
    },
    output: {
      schema: { type: 'object', additionalProperties: true },
      render: (_args, report) => [{ type: 'text', text: JSON.stringify(report) }],
    },
    async execute(args): Promise<Report> {
      const action = Arguments.safeParse(args).data?.action
      if (!action) throw new Error(`action must be one of ${Arguments.shape.action.options.join(', ')}`)
      if (action === 'pause' || action === 'resume') intake.setPaused(action === 'pause')
      const head = action === 'pull_now' ? await intake.claimHead() : undefined
      return {
        active: intake.isActive,
        ...state(),
        lastDeliveredTaskId: intake.lastTaskId ?? null,
        task: head ? { id: head.id, title: head.title, status: 'ongoing', text: head.text } : null,
      }
    },
  }
}
