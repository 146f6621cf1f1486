// A strict stand-in for one AgentRQ workspace, in either generation.
import { randomBytes } from 'node:crypto'
import type { Environment } from '../dsh/dsh.ts'
import { sendJson } from '../server/http.ts'
import { type HttpCall, type HttpHandler, StandIn } from '../server/stand-in.ts'
import { Prompts } from './prompts.ts'
import { serveRest } from './rest.ts'
import { Sessions } from './sessions.ts'
import { Transport } from './transport.ts'
import { type Generation, Workspace } from './workspace.ts'

const REAL_PING_INTERVAL_MS = 60_000
/** The real server allows 3 s, which a loaded test machine may miss. */
const PING_GRACE_MS = 30_000

export interface AgentRqOptions {
  generation?: Generation
  pingIntervalMs?: number
}

/** Its poller ticks only when a test calls `workspace.poll()`. */
export class AgentRqServer extends StandIn {
  readonly workspace: Workspace
  readonly sessions = new Sessions()
  readonly prompts: Prompts
  /** Every token that was issued. Only the last is good. */
  readonly tokens: string[] = []
  readonly #pinger: NodeJS.Timeout

  private constructor({ generation = 'flat', pingIntervalMs = REAL_PING_INTERVAL_MS }: AgentRqOptions) {
    super()
    this.workspace = new Workspace(generation, (taskId, content) => {
      const meta = { chat_id: taskId, message_id: taskId, user: 'human', ts: new Date().toISOString() }
      for (const id of this.sessions.live.keys()) {
        this.sessions.send(id, 'notifications/claude/channel', { content, meta })
      }
    })
    this.prompts = new Prompts(this.workspace, (id, verdict) =>
      this.sessions.send(id, 'notifications/claude/channel/permission', verdict),
    )
    const transport = new Transport(this.workspace, this.sessions, this.prompts)
    this.#serve('GET', (call, response) => transport.get(call, response))
    this.#serve('POST', (call, response) => transport.post(call, response))
    this.#serve('DELETE', (call, response) => transport.delete(call, response))
    serveRest(this)
    this.replaceToken()
    this.#pinger = setInterval(() => this.ping(), pingIntervalMs).unref()
  }

  static start(options: AgentRqOptions = {}): Promise<AgentRqServer> {
    return new AgentRqServer(options).listen()
  }

  get token(): string {
    return this.tokens.at(-1) ?? ''
  }

  /** Without the token. */
  get endpoint(): string {
    return `${this.url}/mcp/${this.workspace.id}`
  }

  get mcpUrl(): string {
    return `${this.endpoint}?token=${this.token}`
  }

  env(): Environment {
    return { AGENTRQ_WORKSPACE_MCP_URL: this.mcpUrl }
  }

  /** As when the server's signing secret changes. */
  replaceToken(): void {
    this.tokens.push(`eyJ${randomBytes(24).toString('base64url')}`)
  }

  ping(): void {
    this.sessions.ping(PING_GRACE_MS)
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#pinger)
    await super[Symbol.asyncDispose]()
  }

  protected forgetVolatileState(): void {
    this.sessions.live.clear()
    this.prompts.forget()
  }

  #serve(method: string, handle: HttpHandler): void {
    this.routes.set(`${method} /mcp/${this.workspace.id}`, (call, response) => {
      const token = tokenOf(call)
      if (token === this.token) return handle(call, response)
      const message = `situational security: ${token ? 'unauthorized' : 'mission token required'}`
      sendJson(response, 401, { jsonrpc: '2.0', id: null, error: { code: -32600, message } })
    })
  }
}

/** A token in the query wins, even a bad one. */
function tokenOf({ url, headers }: HttpCall): string | undefined {
  return url.searchParams.get('token') || /^Bearer (.+)/.exec(headers.authorization ?? '')?.[1]
}
