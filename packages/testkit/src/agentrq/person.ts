// The person at an AgentRQ workspace, acting through the REST API of a stand-in or of a real server.
import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../until.ts'
import type { Attachment, Message, Task } from './workspace.ts'

/** A real server takes ten tasks and two workspaces a minute. */
const RATE_LIMIT_WAIT_MS = 500
const READ_INTERVAL_MS = 20

type Api = <Answer>(method: string, path: string, body?: object) => Promise<Answer>

export function file(filename: string, content: string): Attachment {
  return { id: '', filename, mimeType: 'text/plain', data: Buffer.from(content).toString('base64') }
}

/** What the agent has written, without status notes, cards and forms. */
export function repliesIn(messages: Message[] = []): Message[] {
  return messages.filter(
    ({ sender, text, metadata }) => sender === 'agent' && !metadata && !text.startsWith('Status updated to: '),
  )
}

export class Person {
  /** The workspace's MCP path with its token, to put after the server's address. */
  readonly mcpPath: string
  readonly #api: Api

  private constructor(api: Api, mcpPath: string) {
    this.#api = api
    this.mcpPath = mcpPath
  }

  /** Signs in as the root user and makes a new workspace. */
  static async signIn(serverUrl: string, rootToken: string, mission: string): Promise<Person> {
    const send = (method: string, path: string, body?: object, cookie = ''): Promise<Response> =>
      fetch(`${serverUrl}/api/v1${path}`, {
        method,
        headers: { 'content-type': 'application/json', cookie },
        ...(body && { body: JSON.stringify(body) }),
      })
    const cookie = (await send('POST', '/auth/root/login', { rootToken })).headers.getSetCookie()[0]?.split(';')[0]
    const api: Api = async <Answer>(method: string, path: string, body?: object) => {
      const response = await send(method, path, body, cookie)
      const text = await response.text()
      if (response.status === 429) return sleep(RATE_LIMIT_WAIT_MS).then(() => api<Answer>(method, path, body))
      if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`)
      return (text.startsWith('{') ? JSON.parse(text) : undefined) as Answer
    }
    const made = { workspace: { name: 'Workhitch test', description: mission } }
    const { id } = (await api<{ workspace: { id: string } }>('POST', '/workspaces', made)).workspace
    const inWorkspace: Api = (method, path, body) => api(method, `/workspaces/${id}${path}`, body)
    const { token } = await inWorkspace<{ token: string }>('GET', '/token')
    return new Person(inWorkspace, `/mcp/${id}?token=${token}`)
  }

  async createTask(body: string, fields: Partial<Task> = {}): Promise<PersonsTask> {
    const task = { title: 'A task', body, createdBy: 'human', assignee: 'agent', ...fields }
    const { id } = (await this.#api<{ task: Task }>('POST', '/tasks', { task })).task
    return new PersonsTask(id, (method, path, sent) => this.#api(method, `/tasks/${id}${path}`, sent))
  }
}

export class PersonsTask {
  readonly id: string
  readonly #api: Api

  constructor(id: string, api: Api) {
    this.id = id
    this.#api = api
  }

  async read(): Promise<Task & { replies: string[] }> {
    const { task } = await this.#api<{ task: Task }>('GET', '')
    return { ...task, messages: task.messages ?? [], replies: repliesIn(task.messages).map(reply => reply.text) }
  }

  /** Waits for the status and at least so many replies, and resolves with all replies. */
  reaches(status: string, replyCount = 1): Promise<string[]> {
    return this.#until(
      `"${status}" with ${replyCount} replies`,
      task => task.status === status && task.replies.length >= replyCount && task.replies,
    )
  }

  /** Waits for a permission card or a form. */
  card(index = 0): Promise<{ requestId: string; toolName?: string; inputPreview?: string }> {
    return this.#until(`card ${index}`, ({ messages }) => {
      const card = messages.filter(message => message.metadata)[index]?.metadata as Record<string, string> | undefined
      if (!card) return false
      const { request_id: requestId = '', tool_name: toolName, input_preview: inputPreview } = card
      return { requestId, toolName, inputPreview, ...card }
    })
  }

  say(text: string, attachments: Attachment[] = []): Promise<void> {
    return this.#api('POST', '/respond', { response: { action: 'text', text, attachments } })
  }

  reject(): Promise<void> {
    return this.#api('POST', '/respond', { response: { action: 'reject' } })
  }

  setStatus(value: string): Promise<void> {
    return this.#api('PATCH', '/status', { status: { value } })
  }

  assignTo(value: 'agent' | 'human'): Promise<void> {
    return this.#api('PATCH', '/assignee', { assignee: { value } })
  }

  decide(requestId: string, behavior: string): Promise<void> {
    return this.#api('POST', '/permission', { requestId, behavior })
  }

  fill(requestId: string, content: object): Promise<void> {
    return this.#api('POST', '/elicitation', { requestId, action: 'accept', content })
  }

  delete(): Promise<void> {
    return this.#api('DELETE', '')
  }

  #until<Value>(what: string, find: (task: Task & { replies: string[] }) => Value | false): Promise<Value> {
    return until(`${what} on task ${this.id}`, async () => find(await this.read()) || sleep(READ_INTERVAL_MS, false))
  }
}
