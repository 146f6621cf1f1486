// A manager's tools for tasks that are under way.
import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import * as z from 'zod'
import { check, OK, rendered, REQUIRED_TEXT, type ServerCalls } from './server-calls.ts'

const MAX_REFS = 20
const MAX_REASON_BYTES = 1024
/** One malformed ref would fail the whole call, with an error that does not name it. */
const REF = /^(T-|bcs_intent_)?([\da-fA-F]{8,32}|[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12})$/

const NO_PROOF = '"unknown" and "not_found" do not prove that the work has stopped, so it is not safe to assign again.'
const ADVICE = new Map([
  ['unknown', NO_PROOF],
  ['not_found', NO_PROOF],
  ['ambiguous', 'An "ambiguous" ref fits several tasks: use the whole task_id.'],
  ['cancel_failed', 'The task may still be running.'],
  ['cancelled', 'Cancelling does not undo what a worker had already done.'],
])

const View = z.object({
  ref: z.string(),
  status: z.string(),
  running_s: z.number().nullish(),
  idle_s: z.number().nullish(),
})
const Views = z.object({ tasks: z.array(View) })

const TASK = {
  task_ref: REQUIRED_TEXT,
  status: REQUIRED_TEXT,
  running_s: { type: 'number' },
  idle_s: { type: 'number' },
} as const

interface Task {
  task_ref: string
  status: string
  running_s?: number
  idle_s?: number
}

export function taskStatus(server: ServerCalls): ToolDefinition {
  const task = { type: 'object', additionalProperties: false, properties: TASK } as const
  return defineTool({
    name: 'bcs_task_status',
    description: 'Look up assigned tasks. Use it when someone asks, or before you cancel. Results arrive without it.',
    parameters: {
      task_refs: {
        type: 'array',
        required: true,
        items: { type: 'string' },
        description: `1 to ${MAX_REFS} refs, such as T-1a2b3c4d.`,
      },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: { ok: OK, tasks: { type: 'array', required: true, items: task } },
      },
      render: (_args, value) => rendered(value, adviceOn(value.tasks)),
      presentationMeta: (_args, { tasks }) => tasks.map(headline).join(', '),
    },
    presentCall: ({ task_refs }) => ({ card: 'generic', kind: 'read', title: `Check ${task_refs.join(', ')}` }),
    presentResult: (_args, { meta }) => (typeof meta === 'string' ? { card: 'generic', title: meta } : undefined),
    async execute({ task_refs }, exec) {
      check(task_refs.length > 0 && task_refs.length <= MAX_REFS, `"task_refs" takes 1 to ${MAX_REFS} refs`)
      const { tasks } = await server.request(exec, 'task.status', { task_refs: task_refs.map(checkedRef) }, Views)
      return { ok: true, tasks: tasks.map(taskOf) } as const
    },
  })
}

export function cancelTask(server: ServerCalls): ToolDefinition {
  return defineTool({
    name: 'bcs_cancel_task',
    description: 'Stop one assigned task. It waits a few seconds for the worker to confirm.',
    parameters: { task_ref: { ...REQUIRED_TEXT, description: 'Such as T-1a2b3c4d.' }, reason: REQUIRED_TEXT },
    output: {
      schema: { type: 'object', additionalProperties: false, properties: { ok: OK, ...TASK } },
      render: (_args, value) => rendered(value, adviceOn([value])),
      presentationMeta: (_args, value) => headline(value),
    },
    presentCall: ({ task_ref, reason }) => ({ card: 'generic', title: `Cancel ${task_ref}`, rawInput: reason }),
    presentResult: (_args, { meta }) => (typeof meta === 'string' ? { card: 'generic', title: meta } : undefined),
    async execute({ task_ref, reason }, exec) {
      const fits = reason.trim() !== '' && Buffer.byteLength(reason) <= MAX_REASON_BYTES
      check(fits, `"reason" takes 1 to ${MAX_REASON_BYTES} bytes`)
      const view = await server.request(exec, 'task.cancel', { task_ref: checkedRef(task_ref), reason }, View)
      return { ok: true, ...taskOf(view) } as const
    },
  })
}

function checkedRef(given: string): string {
  const ref = given.trim().replace(/^t-/, 'T-')
  check(REF.test(ref), `${JSON.stringify(given)} is no task ref; one looks like T-1a2b3c4d`)
  return ref
}

function taskOf({ ref, status, running_s, idle_s }: z.infer<typeof View>): Task {
  return {
    task_ref: ref,
    status,
    ...(typeof running_s === 'number' && { running_s }),
    ...(typeof idle_s === 'number' && { idle_s }),
  }
}

function headline({ task_ref, status }: Task): string {
  return `${task_ref}: ${status}`
}

function adviceOn(tasks: Task[]): string {
  return [...new Set(tasks.flatMap(task => ADVICE.get(task.status) ?? []))].join('\n')
}
