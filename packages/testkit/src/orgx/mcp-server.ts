// A stand-in for OrgX's hosted MCP: bearer tokens, sessions, the hourly limit, and a few tools of each kind.
import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { sendJson } from '../server/http.ts'
import { type HttpCall, StandIn } from '../server/stand-in.ts'
import { OrgxOAuth } from './oauth.ts'

const HOUR_MS = 3_600_000

interface Rpc {
  id?: string | number
  method: string
  params?: { name?: string; arguments?: Record<string, unknown> }
}

function tool(name: string, visibility?: string[]): Record<string, unknown> & { name: string } {
  const inputSchema = { type: 'object', properties: { query: { type: 'string' } } }
  return { name, description: `The stand-in's ${name}.`, inputSchema, _meta: visibility && { ui: { visibility } } }
}

export class OrgxMcpServer extends StandIn {
  readonly oauth = new OrgxOAuth(this)
  readonly instructions = 'Inspect an initiative before you work on it, and leave {{decisions}} to the person.'
  readonly tools = [
    tool('orgx_search'),
    tool('orgx_inspect', ['model', 'app']),
    tool('orgx_widget_decide', ['app']),
    tool('resume_agent_run', ['app']),
  ]
  /** For each access token. The free plan's. */
  requestsPerHour = 100
  /** The calls that were carried out. */
  readonly toolCalls: NonNullable<Rpc['params']>[] = []
  /** The status of every answer at `/mcp` that was no injected refusal. */
  readonly statuses: number[] = []
  /** False for a session that predates the catalog. */
  readonly #sessions = new Map<string, boolean>()

  private constructor() {
    super()
    for (const method of ['POST', 'GET', 'DELETE']) {
      this.routes.set(`${method} /mcp`, (call, response) => {
        this.#serve(method, call, response)
        this.statuses.push(response.statusCode)
      })
    }
  }

  static start(): Promise<OrgxMcpServer> {
    return new OrgxMcpServer().listen()
  }

  get mcpUrl(): string {
    return `${this.url}/mcp?profile=v2`
  }

  /** The variables for a worker with an access token of its own. */
  env(): Record<string, string> {
    return { ORGX_MCP_URL: this.mcpUrl, ORGX_MCP_ACCESS_TOKEN: this.oauth.issue() }
  }

  /** The requests that count against the hourly limit. */
  get mcpCalls(): HttpCall[] {
    return this.calls.filter(call => call.route.endsWith(' /mcp'))
  }

  /** Today's sessions get 409 from now on. */
  changeCatalog(): void {
    for (const id of this.#sessions.keys()) this.#sessions.set(id, false)
  }

  protected forgetVolatileState(): void {
    this.#sessions.clear()
  }

  #serve(method: string, call: HttpCall, response: ServerResponse): void {
    if (this.#refusesToken(call, response)) return
    const rpc = method === 'POST' ? (JSON.parse(call.body.toString()) as Rpc) : undefined
    const session = rpc?.method === 'initialize' ? randomUUID() : String(call.headers['mcp-session-id'])
    if (rpc?.method === 'initialize') this.#sessions.set(session, true)
    if (!this.#sessions.has(session)) return sendJson(response, 404, { error: 'Session not found' })
    if (!this.#sessions.get(session)) return sendJson(response, 409, { error: 'Start a new session' })
    const stream = { 'content-type': 'text/event-stream', 'mcp-session-id': session }
    if (method === 'GET') return response.writeHead(200, stream).flushHeaders()
    if (method === 'DELETE') this.#sessions.delete(session)
    if (rpc?.id === undefined) return void response.writeHead(rpc ? 202 : 204).end()
    const reply = JSON.stringify({ jsonrpc: '2.0', id: rpc.id, ...this.#answer(rpc) })
    response.writeHead(200, stream).end(`event: message\ndata: ${reply}\n\n`)
  }

  #refusesToken({ headers: { authorization }, atMs }: HttpCall, response: ServerResponse): boolean {
    if (!this.oauth.accepts(authorization?.replace(/^Bearer /, '') ?? '')) {
      const challenge = `Bearer realm="OAuth", resource_metadata="${this.url}/.well-known/oauth-protected-resource", error="invalid_token"`
      const body = { error: 'invalid_token', error_description: 'Invalid access token' }
      sendJson(response, 401, body, { 'www-authenticate': challenge })
      return true
    }
    const counted = this.mcpCalls.filter(
      call => call.headers.authorization === authorization && call.atMs > atMs - HOUR_MS,
    )
    if (counted.length <= this.requestsPerHour) return false
    const retry_after_seconds = Math.ceil(((counted[0]?.atMs ?? atMs) + HOUR_MS - atMs) / 1000)
    const body = { error: 'Rate limit exceeded', tier: 'free', retry_after_seconds }
    sendJson(response, 429, body, { 'retry-after': String(retry_after_seconds) })
    return true
  }

  #answer({ method, params = {} }: Rpc): { result: object } | { error: object } {
    switch (method) {
      case 'initialize': {
        const server = { serverInfo: { name: 'orgx-mcp', version: '1.0.0' }, instructions: this.instructions }
        return { result: { protocolVersion: '2025-06-18', capabilities: { tools: { listChanged: true } }, ...server } }
      }
      case 'ping':
        return { result: {} }
      case 'tools/list':
        return { result: { tools: this.tools } }
      case 'tools/call':
        if (!this.tools.some(({ name }) => name === params.name))
          return { error: { code: -32602, message: 'No such tool' } }
        this.toolCalls.push(params)
        return {
          result: { content: [{ type: 'text', text: `${params.name} found ${String(params.arguments?.query)}` }] },
        }
      default:
        return { error: { code: -32601, message: 'Method not found' } }
    }
  }
}
