// Carries out the model's tool calls. Its replies and status changes go through the outbox, so no outage loses one.
import { randomUUID } from 'node:crypto'
import { type McpClient, textOf, textResult, type ToolCaller, type ToolResult } from '@workhitch/dsh-mcp-bridge'
import * as z from 'zod'
import type { Briefing } from './briefing.ts'
import { fromCall } from './dialect.ts'
import type { Outbox } from './outbox.ts'
import type { AgentRqNetwork, Write } from './outgoing.ts'
import type { Records } from './records.ts'
import { TaskId } from './task.ts'
import type { Threads } from './threads.ts'

const MAX_WAIT_MS = 10_000
/** The server holds an `elicit` for up to an hour. */
export const ELICIT_TIMEOUT_MS = 3_660_000
const STORED = 'AgentRQ has not confirmed this yet. It is stored and will be delivered, so do not repeat it.'

const Reply = z.looseObject({ taskId: TaskId, text: z.string().regex(/\S/) })
// The flat generation stores any text as a status, and its page then shows the task nowhere.
const Status = z.enum(['notstarted', 'ongoing', 'blocked', 'completed', 'rejected'])
const StatusChange = z.object({ taskId: TaskId, status: z.string().trim().toLowerCase() })
const Download = z.object({ taskId: TaskId, attachmentId: z.string() })

export interface ModelCallParts {
  network: AgentRqNetwork
  client: McpClient
  records: Records
  threads: Threads
  briefing: Briefing
  outbox: Outbox
  isReady(): boolean
  redact<Value>(value: Value): Value
}

export function modelCalls(parts: ModelCallParts): ToolCaller {
  const { network, client, records, threads, briefing, outbox } = parts

  async function write(entry: Write): Promise<ToolResult> {
    const key = randomUUID()
    const { promise, resolve } = Promise.withResolvers<string | Error | undefined>()
    network.post(entry.payload.taskId, { ...entry, key })
    if (!parts.isReady()) return textResult(STORED)
    const timer = setTimeout(() => resolve(undefined), MAX_WAIT_MS).unref()
    outbox.waiting.set(key, resolve)
    const outcome = await promise
    outbox.waiting.delete(key)
    clearTimeout(timer)
    if (outcome instanceof Error) throw outcome
    return textResult(outcome ?? STORED)
  }

  function changeStatus({ taskId, status }: z.infer<typeof StatusChange>): Promise<ToolResult> {
    if (!Status.safeParse(status).success) throw new Error(`status must be one of ${Status.options.join(', ')}`)
    if (status === 'notstarted' && threads.hasOpenRun(taskId)) {
      throw new Error('The queue would hand this task straight back to you. Set it "blocked" to wait for the person.')
    }
    return write({ action: 'updateStatus', payload: { taskId, status } })
  }

  return async (name, args, signal) => {
    const { action, payload } = fromCall(name, args)
    // A call that does not parse goes to the server, which says what is wrong with it.
    const reply = action === 'reply' && Reply.safeParse(payload).data
    if (reply) return write({ action: 'reply', payload: reply })
    const change = action === 'updateStatus' && StatusChange.safeParse(payload).data
    if (change) return changeStatus(change)
    const file = action === 'getAttachment' && Download.safeParse(payload).data
    const sessionId = file && network.sessionOf(file.taskId)
    if (file && sessionId) {
      const path = await briefing.fetch(file.taskId, sessionId, { id: file.attachmentId, filename: file.attachmentId })
      return textResult(`The file is at ${path}`)
    }

    const timeoutMs = action === 'elicit' ? ELICIT_TIMEOUT_MS : undefined
    const result = await client.callTool(name, parts.redact(args), { signal, timeoutMs })
    const isDelegation = action === 'create' && payload.assignee === 'human'
    const createdId = isDelegation && /^task created with id=(\w+)$/.exec(textOf(result))?.[1]
    if (createdId) records.update(createdId, { isDelegated: true })
    return result
  }
}
