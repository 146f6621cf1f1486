// The workspace's MCP endpoint: Streamable HTTP as the server speaks it, with its refusals.
import type { ServerResponse } from 'node:http'
import * as z from 'zod'
import type { HttpCall } from '../server/stand-in.ts'
import type { Prompts } from './prompts.ts'
import { frame, openStream, type Sessions } from './sessions.ts'
import { ToolFailure, Tools } from './tools.ts'
import type { Workspace } from './workspace.ts'

const PERMISSION_REQUEST = 'notifications/claude/channel/permission_request'
const VERSIONS = ['2025-11-25', '2025-06-18']
const METHODS = [
  'initialize',
  'ping',
  'tools/list',
  'tools/call',
  'notifications/initialized',
  'notifications/cancelled',
]
const MAX_GROUPED_BODY_BYTES = 4 * 1024 * 1024

const Message = z.object({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: z.looseObject({}).default({}),
})
type Message = z.infer<typeof Message>

export class Transport {
  readonly #workspace: Workspace
  readonly #sessions: Sessions
  readonly #prompts: Prompts
  readonly #tools: Tools

  constructor(workspace: Workspace, sessions: Sessions, prompts: Prompts) {
    this.#workspace = workspace
    this.#sessions = sessions
    this.#prompts = prompts
    this.#tools = new Tools(workspace, prompts)
  }

  get({ headers }: HttpCall, response: ServerResponse): void {
    const id = headers['mcp-session-id']
    if (typeof id !== 'string' || headers['last-event-id']) return refuse(response, 400, 'bad stream request')
    const isRevived = !this.#isFlat && this.#sessions.issued.has(id) && !this.#sessions.live.has(id)
    const session = this.#sessions.live.get(isRevived ? this.#sessions.open(id) : id)
    if (!session) return refuse(response, 404, 'session not found')
    if (session.stream) return refuse(response, 409, 'stream ID conflicts with ongoing stream')
    this.#sessions.attach(session, response)
    if (!this.#isFlat) response.write(': ok\n\n')
  }

  delete({ headers }: HttpCall, response: ServerResponse): void {
    const id = String(headers['mcp-session-id'])
    if (!this.#sessions.live.has(id)) return refuse(response, 404, 'session not found')
    this.#sessions.evict(id)
    this.#sessions.issued.delete(id)
    response.writeHead(204).end()
  }

  async post({ headers, body }: HttpCall, response: ServerResponse): Promise<void> {
    if (!this.#isFlat && body.length > MAX_GROUPED_BODY_BYTES) {
      return refuse(response, 413, `request body exceeds ${MAX_GROUPED_BODY_BYTES} bytes`)
    }
    const message = parsed(body)
    const id = String(headers['mcp-session-id'])
    if (this.#isFlat ? body.includes(PERMISSION_REQUEST) : message?.method === PERMISSION_REQUEST) {
      if (message?.method === PERMISSION_REQUEST) this.#prompts.requestPermission(id, message.params)
      return void response.writeHead(200, { 'content-type': 'application/json' }).end()
    }
    const { accept = '', 'mcp-protocol-version': version = VERSIONS[0] } = headers
    if (headers['content-type'] !== 'application/json') return refuse(response, 415, 'not JSON')
    const acceptsBoth = accept.includes('application/json') && accept.includes('text/event-stream')
    if (!message || !acceptsBoth || !VERSIONS.includes(String(version))) return refuse(response, 400, 'bad request')
    const { method } = message
    if (method && !METHODS.includes(method)) return refuse(response, 400, `"${method}" unsupported`)

    const sessionId = method === 'initialize' ? this.#sessions.open() : id
    const session = this.#sessions.live.get(sessionId)
    if (!session) return refuse(response, 404, 'session not found')
    if (!method) session.silentSinceMs = undefined
    if (!method || message.id === undefined) return void response.writeHead(202).end()
    const gone = new AbortController()
    openStream(response, { 'mcp-session-id': sessionId }).on('close', () => gone.abort())
    response.end(frame({ id: message.id, ...(await this.#answer(message, gone.signal)) }))
  }

  get #isFlat(): boolean {
    return this.#workspace.generation === 'flat'
  }

  async #answer({ method, params }: Message, signal: AbortSignal): Promise<object> {
    if (method === 'ping') return { result: {} }
    if (method === 'tools/list') return { result: { tools: this.#tools.list() } }
    if (method === 'initialize') {
      const experimental = { 'claude/channel': {}, 'claude/channel/permission': {} }
      const result = {
        protocolVersion: VERSIONS.find(version => version === params.protocolVersion) ?? VERSIONS[0],
        capabilities: { experimental, tools: { listChanged: true } },
        serverInfo: { name: `agentrq-workspace-${this.#workspace.id}`, version: '1.0.0' },
      }
      return { result }
    }
    const name = String(params.name)
    try {
      const text = await this.#tools.call(name, { ...(params.arguments as object) }, signal)
      if (text === undefined) return { error: { code: -32602, message: `unknown tool "${name}"` } }
      return { result: { content: [{ type: 'text', text }] } }
    } catch (error) {
      if (!(error instanceof ToolFailure)) throw error
      return { result: { content: [{ type: 'text', text: error.message }], isError: true } }
    }
  }
}

function parsed(body: Buffer): Message | undefined {
  try {
    return Message.parse(JSON.parse(body.toString()))
  } catch {
    return undefined
  }
}

function refuse(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`)
}
