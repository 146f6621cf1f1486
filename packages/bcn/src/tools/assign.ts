// A manager's tools for giving work out and for closing it.
// Their `group_id` is the whole `<group>:<session>`: with the group alone, the server would complete all of it.
import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import * as z from 'zod'
import type { BcnRun } from '../run-data.ts'
import { check, OK, rendered, REQUIRED_TEXT, type ServerCalls, UnknownOutcome } from './server-calls.ts'

const REF_DIGITS = 8
const DO_NOT_REPEAT = 'Do not assign it again in this turn: if the worker got it, its result will arrive as a message.'

const Dispatched = z.object({ task_id: z.string().min(1), status: z.string() })
const Completed = z.object({ ok: z.literal(true) })

export function assignTask(server: ServerCalls): ToolDefinition {
  /** A dispatch has no idempotency key, so one that may have arrived is not sent again, whatever the model asks. */
  const inDoubt = new WeakMap<BcnRun, Set<string>>()
  return defineTool({
    name: 'bcs_assign_task',
    description:
      'Give a task to a worker Bot of this group. It returns at once with a task_ref. The result arrives later as a new message, so end your turn instead of waiting or polling.',
    parameters: {
      target_bot: { ...REQUIRED_TEXT, description: "The worker's id or exact name." },
      message: { ...REQUIRED_TEXT, description: 'The task, with all the context that the worker needs.' },
      timeout_s: { type: 'integer', description: 'Seconds after which the server stops the task.' },
      response_mode: {
        type: 'string',
        enum: ['after-last-tool-call', 'full'],
        description: 'How much of what the worker writes is its result.',
      },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: { ok: OK, task_ref: REQUIRED_TEXT, task_id: REQUIRED_TEXT, status: REQUIRED_TEXT },
      },
      render: (_args, value) => rendered(value, 'The task is not done yet. Its result will arrive as a new message.'),
      presentationMeta: (_args, { task_ref }) => task_ref,
    },
    presentCall: ({ target_bot, message }) => ({
      card: 'generic',
      title: `Assign to ${target_bot}`,
      rawInput: message,
    }),
    presentResult: ({ target_bot }, { meta }) =>
      typeof meta === 'string' ? { card: 'generic', title: `Assigned ${meta} to ${target_bot}` } : undefined,
    async execute({ target_bot, message, timeout_s, response_mode }, exec) {
      check(target_bot.trim() !== '' && message.trim() !== '', '"target_bot" and "message" must not be blank')
      check(
        timeout_s === undefined || (timeout_s > 0 && Number.isSafeInteger(timeout_s)),
        '"timeout_s" must be above 0',
      )
      const run = server.runOf(exec)
      const task = JSON.stringify([target_bot.trim(), message.trim()])
      if (inDoubt.get(run)?.has(task)) throw new Error(`ALREADY_SENT: this task may be under way. ${DO_NOT_REPEAT}`)
      try {
        const params = { group_id: run.conversation, target_bot, message, timeout_s, response_mode }
        const { task_id, status } = await server.request(exec, 'task.dispatch', params, Dispatched)
        return { ok: true, task_ref: refOf(task_id), task_id, status } as const
      } catch (error) {
        if (!(error instanceof UnknownOutcome)) throw error
        inDoubt.set(run, (inDoubt.get(run) ?? new Set<string>()).add(task))
        throw new Error(`${error.message} ${DO_NOT_REPEAT}`, { cause: error })
      }
    },
  })
}

function refOf(taskId: string): string {
  return `T-${taskId
    .replace(/^bcs_intent_/, '')
    .slice(0, REF_DIGITS)
    .toLowerCase()}`
}

export function completeTask(server: ServerCalls): ToolDefinition {
  return defineTool({
    name: 'bcs_task_complete',
    description:
      "Close this session's work once every assigned task has returned or been cancelled. It is refused while one is pending.",
    parameters: {
      summary: { ...REQUIRED_TEXT, description: 'The outcome, for the person who asked.' },
      status: { type: 'string', enum: ['completed', 'error'], description: '"error" if the goal was not reached.' },
    },
    output: {
      schema: { type: 'object', additionalProperties: false, properties: { ok: OK } },
      render: (_args, value) => rendered(value),
    },
    presentCall: ({ summary }) => ({ card: 'generic', title: 'Complete the work', rawInput: summary }),
    presentResult: (_args, { isError }) => (isError ? undefined : { card: 'generic', title: 'Closed the work' }),
    async execute({ summary, status }, exec) {
      check(summary.trim() !== '', '"summary" must not be blank')
      const params = { group_id: server.runOf(exec).conversation, summary, status }
      return server.request(exec, 'task.complete', params, Completed)
    },
  })
}
