// A profile without agent presets has no `ask_user_question`. Runs whose network can show questions get this one.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import type {} from '@deepseek-ai/dsh-user-questions'
import { followTurns, isToolLeftOut } from '@workhitch/dsh-host'
import type { Bridge } from './bridge.ts'

const TEXT = { type: 'string' } as const
const REQUIRED_TEXT = { type: 'string', required: true } as const

export function lendAskTool(ctx: Context, bridge: Bridge): void {
  const { agents, workhitch } = ctx
  const tool = askTool(ctx)
  const lent = new WeakMap<Agent, () => void>()
  const takeBack = (agent: Agent): void => {
    lent.get(agent)?.()
    lent.delete(agent)
  }
  // DSH lists a turn's tools right after this event, which the core has heard first.
  followTurns(ctx, (session, event) => {
    const agent = event.type === 'claimed' && agents.get(session.id)
    if (!agent) return
    const run = workhitch.activeRun(agent)?.run
    if (!run || !bridge.canShow('questions', run)) takeBack(agent)
    else if (!lent.has(agent) && isToolLeftOut(ctx, agent, tool.name)) lent.set(agent, agent.ctx.tools.register(tool))
  })
  ctx.effect(() => () => agents.list().forEach(takeBack))
}

/** Its name, arguments and result are those of DSH's own tool, so a session can move between profiles. */
function askTool(ctx: Context): ToolDefinition {
  const option = { label: REQUIRED_TEXT, description: TEXT }
  const question = {
    id: { ...REQUIRED_TEXT, description: 'Comes back with the answer.' },
    question: REQUIRED_TEXT,
    header: { ...TEXT, description: 'A heading of a few words.' },
    options: { type: 'array', items: { type: 'object', additionalProperties: true, properties: option } },
    multi_select: { type: 'boolean', description: 'Lets the person choose several options.' },
  } as const
  const answer = { id: REQUIRED_TEXT, selected: { type: 'array', required: true, items: TEXT }, custom: TEXT } as const
  return defineTool({
    name: 'ask_user_question',
    description:
      'Ask the person you work for, and wait for the answer. Use it for a choice or a fact that you cannot settle yourself. They can always type an answer of their own.',
    parameters: {
      questions: {
        type: 'array',
        required: true,
        items: { type: 'object', additionalProperties: true, properties: question },
      },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          answers: {
            type: 'array',
            required: true,
            items: { type: 'object', additionalProperties: false, properties: answer },
          },
        },
      },
      render: (_args, value) => [{ type: 'text', text: JSON.stringify(value) }],
    },
    execute: (args, { agent, signal }) => {
      // Field by field, since an `intent` of the model's own would turn its question into an approval.
      const questions = args.questions.map(asked => ({
        id: asked.id,
        question: asked.question,
        header: asked.header,
        options: asked.options,
        multiSelect: asked.multi_select,
      }))
      return ctx.userQuestions.ask({ questions, agent, signal })
    },
  })
}
