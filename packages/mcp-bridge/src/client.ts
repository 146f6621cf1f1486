// A client that outlives its sessions. It sends nothing unasked, and opens a new session when the server has lost one.
import * as z from 'zod'
import { withAnySignal } from '@workhitch/dsh-link'
import { Endpoint, type EndpointOptions } from './endpoint.ts'
import { McpError } from './mcp-error.ts'
import { type Catalog, ToolResult } from './messages.ts'
import { type Listener, Session } from './session.ts'

/** DSH gives all disposers 5 s together. */
const GOODBYE_MS = 1000

export interface McpClientOptions extends EndpointOptions {
  clientInfo: { name: string; version: string }
  /** For each request that names no other. */
  timeoutMs: number
  /** Awaited for every new session before it is used. A throw fails the session. */
  onCatalog(catalog: Catalog): void | Promise<void>
}

export interface CallOptions {
  signal?: AbortSignal
  timeoutMs?: number
}

/** A failed request rejects with an {@link McpError}. */
export class McpClient {
  readonly #options: McpClientOptions
  readonly #endpoint: Endpoint
  readonly #closed = new AbortController()
  #session: Session | undefined
  #opening: Promise<Session> | undefined

  constructor(options: McpClientOptions) {
    this.#options = options
    this.#endpoint = new Endpoint(options)
  }

  /** Opens a new session, with three requests. Calls that are under way finish on the old one. */
  async connect(): Promise<void> {
    await this.#open()
  }

  /** A result with `isError` resolves. A call is repeated only if the server turned it away unread. */
  callTool(name: string, args: object, options: CallOptions = {}): Promise<ToolResult> {
    const { signal = this.#closed.signal, timeoutMs = this.#options.timeoutMs } = options
    const params = { name, arguments: args }
    return withAnySignal([signal, this.#closed.signal], any =>
      this.#inSession(session => session.request('tools/call', params, ToolResult, { timeoutMs, signal: any })),
    )
  }

  /** Proves with one request that the server, the token and the session are good. */
  async ping(): Promise<void> {
    await this.#inSession(session => session.request('ping', {}, z.unknown()))
  }

  notify(method: string, params: object): Promise<void> {
    return this.#inSession(session => session.tell({ method, params }))
  }

  /** Holds the present session's push stream and answers its pings. Rejects when the stream or the session ends. */
  async listen(listener: Listener): Promise<never> {
    return (await this.#current()).listen(listener)
  }

  /** Aborts all requests and ends the session. Never rejects. */
  async close(): Promise<void> {
    this.#closed.abort(new Error('the MCP client was closed'))
    await Promise.allSettled([this.#opening, this.#session?.end(GOODBYE_MS)])
  }

  async #inSession<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    try {
      return await work(await this.#current())
    } catch (error) {
      if (error instanceof McpError && error.reason === 'session-lost') return work(await this.#current())
      throw error
    }
  }

  async #current(): Promise<Session> {
    return this.#opening ?? (this.#session?.isLost === false ? this.#session : this.#open())
  }

  #open(): Promise<Session> {
    const { clientInfo, timeoutMs } = this.#options
    const open = async (): Promise<Session> => {
      const session = new Session(this.#endpoint, { timeoutMs, signal: this.#closed.signal })
      await this.#options.onCatalog(await session.open(clientInfo))
      return (this.#session = session)
    }
    return (this.#opening ??= open().finally(() => (this.#opening = undefined)))
  }
}
