// The workspace's MCP tools in both generations: their names, strict arguments and exact result texts.
import * as z from 'zod'
import type { Prompts } from './prompts.ts'
import { attachmentBlock, type Task, type Workspace } from './workspace.ts'

export class ToolFailure extends Error {}

interface Operation {
  flatName?: string
  /** `<tool>.<action>` */
  groupedName?: string
  schema: z.ZodType
  run(args: unknown, signal: AbortSignal): string | Promise<string>
}

const text = z.string()
const File = z.strictObject({ id: text, filename: text, mimeType: text, data: text })
const STATISTICS = {
  notstarted: 'Not Started',
  ongoing: 'Ongoing',
  completed: 'Completed',
  rejected: 'Rejected',
  blocked: 'Blocked',
}

function operation<Shape extends z.ZodRawShape>(
  [flatName, groupedName]: [flat?: string, grouped?: string],
  shape: Shape,
  run: (args: z.infer<z.ZodObject<Shape>>, signal: AbortSignal) => string | Promise<string>,
): Operation {
  return { flatName, groupedName, schema: z.strictObject(shape), run: run as Operation['run'] }
}

function fail(message: string): never {
  throw new ToolFailure(message)
}

export class Tools {
  readonly #workspace: Workspace
  readonly #operations: Operation[]

  constructor(workspace: Workspace, prompts: Prompts) {
    this.#workspace = workspace
    this.#operations = [...taskOperations(workspace), ...otherOperations(workspace, prompts)]
  }

  list(): object[] {
    if (this.#workspace.generation === 'flat') {
      return this.#operations.flatMap(({ flatName: name, schema }) =>
        name ? { name, description: name, inputSchema: z.toJSONSchema(schema) } : [],
      )
    }
    const inputSchema = z.toJSONSchema(z.looseObject({ action: text, payload: z.looseObject({}).optional() }))
    const names = ['task', 'workspace', 'memory', 'skills', 'siteTools', 'pano', 'help']
    return names.map(name => ({ name, description: name, inputSchema }))
  }

  /** Undefined for an unknown tool. Throws a {@link ToolFailure}. */
  async call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<string | undefined> {
    const isGrouped = this.#workspace.generation === 'grouped'
    const { action, payload, ...beside } = args
    const grouped = isGrouped && this.#operations.find(found => found.groupedName === `${name}.${String(action)}`)
    const isGone = isGrouped && name === 'downloadAttachment'
    const found = grouped || (isGone ? undefined : this.#operations.find(({ flatName }) => flatName === name))
    if (!found) return undefined
    const { data, error } = found.schema.safeParse(grouped ? { ...beside, ...(payload as object) } : args)
    if (error) fail(`${grouped ? `${String(action)}: bad payload` : 'validating "arguments"'}: ${error.message}`)
    return found.run(data, signal)
  }
}

function find(workspace: Workspace, taskId: string, doing = 'get task'): Task {
  return workspace.tasks.get(taskId) ?? fail(`failed to ${doing}: not found`)
}

function taskOperations(workspace: Workspace): Operation[] {
  const writable = (): void => {
    if (workspace.isArchived) fail('workspace is archived and read-only')
  }
  const replyShape = { text, attachments: z.array(File).optional() }
  const reply = (taskId: string, message: z.infer<z.ZodObject<typeof replyShape>>): string => {
    writable()
    if (!taskId || !message.text) fail('chat_id and text are required')
    // On SQLite the flat generation confirms a reply to a task that does not exist.
    const task = workspace.tasks.get(taskId)
    if (task) workspace.postAsAgent(task, message.text, message.attachments)
    else if (workspace.generation === 'grouped') fail(`task ${taskId} is not in this workspace`)
    return 'reply sent'
  }
  const paging = { includeConversation: z.boolean().optional(), cursor: z.int().optional(), limit: z.int().optional() }
  return [
    operation(['getTask', 'task.get'], { taskId: text.optional(), ...paging }, args => {
      const task = args.taskId ? find(workspace, args.taskId) : workspace.queue[0]
      if (!task) return 'no pending tasks exist'
      const title = workspace.generation === 'flat' ? `\nTitle: ${task.title}` : ''
      const head = `${args.taskId ? 'Task details:' : 'Next assigned task:'}\nID: ${task.id}${title}`
      const shown = `${head}\nStatus: ${task.status}\nDetails: ${task.body}${attachmentBlock(task.attachments)}`
      if (!args.includeConversation) return shown
      return `${shown}\n\nConversation:\n${conversation(args.taskId ? task.messages : [], args)}`
    }),
    operation(['createTask', 'task.create'], { title: text, body: text, assignee: text.optional() }, fields => {
      writable()
      return `task created with id=${workspace.store({ ...fields, assignee: fields.assignee || 'agent' }).id}`
    }),
    operation(['updateTaskStatus', 'task.updateStatus'], { taskId: text, status: text }, ({ taskId, status }) => {
      writable()
      workspace.setStatusAsAgent(find(workspace, taskId, 'update task status'), status)
      return `task ${taskId} updated to status=${status}`
    }),
    operation(['reply'], { chatId: text, ...replyShape }, args => reply(args.chatId, args)),
    operation([undefined, 'task.reply'], { taskId: text, ...replyShape }, args => reply(args.taskId, args)),
  ]
}

function otherOperations(workspace: Workspace, prompts: Prompts): Operation[] {
  const fileShape = { taskId: text, attachmentId: text }
  const fileOf = ({ taskId, attachmentId }: z.infer<z.ZodObject<typeof fileShape>>): z.infer<typeof File> => {
    const task = find(workspace, taskId)
    const files = [task, ...task.messages].flatMap(holder => holder.attachments)
    return files.find(file => file.id === attachmentId) ?? fail('attachment not found in task')
  }
  const form = {
    mode: z.literal('form'),
    requestedSchema: z.object({ type: z.literal('object'), properties: z.record(text, z.looseObject({ type: text })) }),
    timeoutSeconds: z.int().min(1).max(3600).optional(),
  }
  return [
    operation(['downloadAttachment'], fileShape, args => fileOf(args).data),
    operation([undefined, 'task.getAttachment'], { ...fileShape, format: z.literal('base64').optional() }, args => {
      const { id, filename, mimeType, data } = fileOf(args)
      return JSON.stringify({ filename, mimeType, ...(args.format ? { data } : { url: `/files/${id}` }) })
    }),
    operation([undefined, 'task.elicit'], { taskId: text, message: text, ...form }, async (args, signal) =>
      JSON.stringify(await prompts.elicit(find(workspace, args.taskId), args, signal)),
    ),
    operation(['getWorkspace', 'workspace.get'], {}, () => {
      const tasks = [...workspace.tasks.values()]
      const counts = Object.entries(STATISTICS).map(
        ([status, label]) => `\n- ${label}: ${tasks.filter(task => task.status === status).length}`,
      )
      return `Workspace: ${workspace.name}\nDescription: ${workspace.mission}\n\nTask Statistics:${counts.join('')}`
    }),
    operation(['publishEvent', 'workspace.publishEvent'], { name: text, taskId: text.optional() }, ({ name }) =>
      fail(`failed to publish event: event "${name}" not found`),
    ),
  ]
}

function conversation(all: Task['messages'], { cursor = 0, limit = 0 }: { cursor?: number; limit?: number }): string {
  const visible = all.filter(message => message.metadata?.type !== 'permission_request')
  const start = Math.min(Math.max(cursor, 0), visible.length)
  const messages = visible.slice(start, start + (limit > 0 ? limit : 5)).map(({ attachments, metadata, ...rest }) => ({
    ...rest,
    attachments: attachments.length > 0 ? attachments.map(({ data: _data, ...listed }) => listed) : null,
    metadata: metadata ? JSON.stringify(metadata) : '',
  }))
  return JSON.stringify({ cursor: start + messages.length, messages, total: visible.length })
}
