// An AgentRQ workspace's stored state, and the rules by which a person's actions change it and are pushed.
import { randomInt } from 'node:crypto'

/** `flat` is the open-source v0.4.2, with one tool for each action. `grouped` is its successor. */
export type Generation = 'flat' | 'grouped'
export const GENERATIONS: Generation[] = ['flat', 'grouped']

export interface Attachment {
  id: string
  filename: string
  mimeType: string
  /** In base64. */
  data: string
}

export interface Message {
  id: string
  sender: 'human' | 'agent'
  text: string
  attachments: Attachment[]
  metadata?: Record<string, unknown>
}

export interface Task {
  id: string
  title: string
  body: string
  status: string
  assignee: string
  allowAllCommands: boolean
  attachments: Attachment[]
  messages: Message[]
}

export type NewTask = Pick<Task, 'title' | 'body'> & Partial<Task> & { event?: string }

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'
const STATUSES = ['notstarted', 'ongoing', 'blocked', 'completed', 'rejected', 'cron']
let lastId = randomInt(2 ** 47)

/** Byte order is creation order. */
function newId(): string {
  let id = ''
  for (let rest = ++lastId; rest > 0; rest = Math.floor(rest / 62)) id = DIGITS.charAt(rest % 62) + id
  return id.padStart(11, '0')
}

export function attachmentBlock(attachments: Attachment[]): string {
  const lines = attachments.map(({ id, filename, mimeType }) => `\n  - id=${id} name=${filename} type=${mimeType}`)
  return lines.length > 0 ? `\nAttachments:${lines.join('')}` : ''
}

export class Workspace {
  readonly id = newId()
  readonly generation: Generation
  readonly tasks = new Map<string, Task>()
  name = 'Stand-in'
  mission = ''
  isArchived = false
  readonly #push: (taskId: string, content: string) => void
  #lastOffered = ''

  constructor(generation: Generation, push: (taskId: string, content: string) => void) {
    this.generation = generation
    this.#push = push
  }

  /** The agent's waiting tasks, in order. */
  get queue(): Task[] {
    return [...this.tasks.values()].filter(task => task.status === 'notstarted' && task.assignee === 'agent')
  }

  /** Stores a task and pushes nothing, as for one that the agent or a schedule makes. */
  store({ attachments = [], event: _event, ...fields }: NewTask): Task {
    const defaults = { id: newId(), status: 'notstarted', assignee: 'agent', allowAllCommands: false, messages: [] }
    const task = { ...defaults, ...fields, attachments: stored(attachments) }
    this.tasks.set(task.id, task)
    return task
  }

  create(fields: NewTask): Task {
    const isHeldBack = this.#ongoing() !== undefined || (this.generation === 'flat' && this.queue.length > 0)
    const task = this.store(fields)
    if (!isHeldBack && (this.generation === 'flat' || task.assignee === 'agent')) this.announce(task, fields.event)
    return task
  }

  announce(task: Task, event?: string): void {
    const note = event ? `\n\n[On completion, publish the event "${event}" with taskId "${task.id}".]` : ''
    const head = `[Task ${task.id}]${this.#onFlat(` ${task.title}`)}`
    this.#push(task.id, `${head}\n${task.body}${attachmentBlock(task.attachments)}${note}`)
  }

  offer(task: Task): void {
    const head = `Next assigned task:\nID: ${task.id}${this.#onFlat(`\nTitle: ${task.title}`)}`
    this.#push(task.id, `${head}\nDetails: ${task.body}${attachmentBlock(task.attachments)}`)
  }

  /** The poller's tick. The hourly status check is {@link checkStatus}. */
  poll(): void {
    const { queue } = this
    const next = (this.generation === 'grouped' && queue.find(task => task.id > this.#lastOffered)) || queue[0]
    if (!next || this.isArchived || this.#ongoing()) return
    this.#lastOffered = next.id
    this.offer(next)
  }

  checkStatus(): void {
    const task = this.#ongoing()
    if (!task) return
    const ending = this.generation === 'flat' ? ` for the mission: ${task.title}` : '.'
    const request = `Please provide a brief status update${ending}`
    this.#push(task.id, `Status Check: You are currently working on task ${task.id}. ${request}`)
  }

  respond(task: Task, action: string, text = '', attachments: Attachment[] = []): void {
    if (action !== 'text') this.setStatusAsPerson(task, action === 'reject' ? 'rejected' : 'ongoing')
    const standard = { text: '', reject: 'Human rejected this task.' }[action] ?? 'Human approved this task.'
    const said = text || standard
    const files = said || attachments.length > 0 ? this.#add(task, 'human', said, attachments).attachments : []
    this.#push(task.id, `[Response to task ${task.id}] action=${action}${text && `: ${text}`}${attachmentBlock(files)}`)
  }

  setStatusAsPerson(task: Task, status: string): void {
    if (!STATUSES.includes(status)) throw new Error(`invalid task status: ${status}`)
    if (status === 'ongoing' && (this.#ongoing() ?? task) !== task) throw new Error('another task is already ongoing')
    task.status = status
  }

  assign(task: Task, assignee: string): void {
    task.assignee = assignee
    const named = this.generation === 'flat' ? task.title : task.id
    if (assignee === 'agent') this.#push(task.id, `[Task reassigned to agent] ${named}`)
  }

  /** Any text is stored. */
  setStatusAsAgent(task: Task, status: string): void {
    if (task.status === status) return
    task.status = status
    this.#add(task, 'agent', `Status updated to: ${status}`)
  }

  postAsAgent(task: Task, text: string, attachments?: Attachment[], metadata?: Message['metadata']): Message {
    if (task.status === 'notstarted') this.setStatusAsAgent(task, 'ongoing')
    return Object.assign(this.#add(task, 'agent', text, attachments), { metadata })
  }

  #add(task: Task, sender: Message['sender'], text: string, attachments: Attachment[] = []): Message {
    const message = { id: newId(), sender, text: text.toWellFormed(), attachments: stored(attachments) }
    task.messages.push(message)
    return message
  }

  #ongoing(): Task | undefined {
    const counts = (task: Task): boolean => this.generation === 'flat' || task.assignee === 'agent'
    return this.tasks.values().find(task => task.status === 'ongoing' && counts(task))
  }

  #onFlat(text: string): string {
    return this.generation === 'flat' ? text : ''
  }
}

function stored(attachments: Attachment[]): Attachment[] {
  return attachments.map(attachment => ({ ...attachment, id: newId() }))
}
