// One MCP session over Streamable HTTP. The SDK's transport does not serve here: it leaves a call waiting when the
// call's stream breaks, and reopens the push stream by itself, which hides that pushes were missed.
import { LinkError, Watchdog, withAnySignal, withDeadline } from '@workhitch/dsh-link'
import { readBody } from '@workhitch/dsh-link/net'
import { createParser } from 'eventsource-parser'
import type * as z from 'zod'
import type { Endpoint, HttpAnswer, HttpRequest } from './endpoint.ts'
import { asMcpError, McpError } from './mcp-error.ts'
import {
  type Catalog,
  Greeting,
  type Message,
  METHOD_NOT_FOUND,
  parseMessage,
  PROTOCOL_VERSION,
  ToolPage,
} from './messages.ts'

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024
const MAX_TOOL_PAGES = 100
/** How long a call's stream may go on after its result. One that ends by itself leaves its connection for reuse. */
const LINGER_MS = 1000

export interface Limits {
  timeoutMs: number
  signal: AbortSignal
}

export interface Listener {
  signal: AbortSignal
  /** A stream that carries nothing for this long, not even a ping, counts as dead. */
  silenceMs: number
  /** Every notification from now on is heard. */
  onOpen(): void
  onNotification(method: string, params: unknown): void
  /** The ping is answered without the listener's help. */
  onPing?(): void
}

export class Session {
  readonly #endpoint: Endpoint
  /** For requests that have none of their own. */
  readonly #limits: Limits
  readonly #headers: Record<string, string> = {}
  readonly #lost = new AbortController()
  #lastId = 0

  constructor(endpoint: Endpoint, limits: Limits) {
    this.#endpoint = endpoint
    this.#limits = limits
  }

  get isLost(): boolean {
    return this.#lost.signal.aborted
  }

  async open(clientInfo: { name: string; version: string }): Promise<Catalog> {
    const hello = { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo }
    const { protocolVersion, instructions } = await this.request('initialize', hello, Greeting)
    this.#headers['mcp-protocol-version'] = protocolVersion
    await this.tell({ method: 'notifications/initialized' })
    const catalog: Catalog = { tools: [], instructions }
    for (let pages = 0, params = {}; pages < MAX_TOOL_PAGES; pages++) {
      const { tools, nextCursor } = await this.request('tools/list', params, ToolPage)
      catalog.tools.push(...tools)
      if (!nextCursor) return catalog
      params = { cursor: nextCursor }
    }
    throw new McpError('malformed', `${this.#endpoint.host} lists more than ${MAX_TOOL_PAGES} pages of tools`)
  }

  async request<Result>(
    method: string,
    params: object,
    shape: z.ZodType<Result>,
    limits = this.#limits,
  ): Promise<Result> {
    const { host } = this.#endpoint
    const id = ++this.#lastId
    const answer = await this.#within(limits, signal => this.#exchange({ id, method, params }, signal)).catch(
      (error: unknown) => {
        if (limits.signal.aborted) this.#tellUnawaited({ method: 'notifications/cancelled', params: { requestId: id } })
        throw error
      },
    )
    if (answer.error) throw new McpError('refused', `${host} refused ${method}: ${answer.error.message}`)
    const result = shape.safeParse(answer.result)
    if (!result.success) throw new McpError('malformed', `${host} answered ${method} with something other than MCP`)
    return result.data
  }

  /** Sends a notification or a response. */
  tell(message: Message): Promise<void> {
    return this.#within(this.#limits, async signal => {
      await (await this.#post(message, signal)).response.body?.cancel()
    })
  }

  /** Holds the push stream, and rejects with the reason why it ended. */
  async listen(listener: Listener): Promise<never> {
    const { host } = this.#endpoint
    const over = new AbortController()
    const signal = AbortSignal.any([listener.signal, over.signal, this.#lost.signal, this.#limits.signal])
    const silence = new LinkError(`${host} has sent nothing for ${listener.silenceMs / 1000} s`)
    const watchdog = new Watchdog(listener.silenceMs, () => over.abort(silence))
    try {
      const stream = await this.#within({ ...this.#limits, signal }, () =>
        this.#send({ method: 'GET', headers: { accept: 'text/event-stream' }, signal }),
      )
      listener.onOpen()
      for await (const { id, method, params } of this.#messagesOf(stream, () => watchdog.feed())) {
        if (method && id === undefined) listener.onNotification(method, params)
        else if (method === 'ping') listener.onPing?.()
      }
      throw new LinkError(`${host} closed the stream`)
    } catch (error) {
      throw asMcpError(signal.aborted ? signal.reason : error, host)
    } finally {
      watchdog.stop()
      over.abort()
    }
  }

  async end(timeoutMs: number): Promise<void> {
    if (this.isLost || !('mcp-session-id' in this.#headers)) return
    const { response } = await this.#send({ method: 'DELETE', headers: {}, signal: AbortSignal.timeout(timeoutMs) })
    await response.body?.cancel()
  }

  async #within<Result>(limits: Limits, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    try {
      return await withDeadline({ ...limits, from: this.#endpoint.host }, work)
    } catch (error) {
      throw asMcpError(error, this.#endpoint.host)
    }
  }

  #exchange(request: Message, signal: AbortSignal): Promise<Message> {
    const lingered = new AbortController()
    const { promise, resolve, reject } = Promise.withResolvers<Message>()
    let timer: NodeJS.Timeout | undefined
    const readToEnd = async (reading: AbortSignal): Promise<void> => {
      for await (const message of this.#messagesOf(await this.#post(request, reading))) {
        if (message.id !== request.id || message.method) continue
        resolve(message)
        timer ??= setTimeout(() => lingered.abort(), LINGER_MS).unref()
      }
      if (!timer) throw new LinkError(`${this.#endpoint.host} ended its answer to ${request.method} without a result`)
    }
    void withAnySignal([signal, lingered.signal], readToEnd)
      .catch(reject)
      .finally(() => clearTimeout(timer))
    return promise
  }

  /** A failure shows elsewhere: in the stream's end, or in the next request. */
  #tellUnawaited(message: Message): void {
    this.tell(message).catch(() => {})
  }

  #post(message: Message, signal: AbortSignal): Promise<HttpAnswer> {
    const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
    return this.#send({ method: 'POST', headers, body: JSON.stringify({ jsonrpc: '2.0', ...message }), signal })
  }

  async #send(request: HttpRequest): Promise<HttpAnswer> {
    try {
      const answer = await this.#endpoint.send({ ...request, headers: { ...this.#headers, ...request.headers } })
      const sessionId = answer.response.headers.get('mcp-session-id')
      if (sessionId) this.#headers['mcp-session-id'] ??= sessionId
      return answer
    } catch (error) {
      if (error instanceof McpError && error.reason === 'session-lost') this.#lost.abort(error)
      throw error
    }
  }

  /** Requests of the server's are answered on the way. */
  async *#messagesOf({ response, redactor }: HttpAnswer, onBytes?: () => void): AsyncGenerator<Message> {
    for await (const text of textsOf(response, this.#endpoint.host, onBytes)) {
      const message = parseMessage(redactor.text(text))
      if (!message) continue
      const { id, method } = message
      if (method && id !== undefined) {
        this.#tellUnawaited(method === 'ping' ? { id, result: {} } : { id, error: METHOD_NOT_FOUND })
      }
      yield message
    }
  }
}

async function* textsOf(response: Response, host: string, onBytes?: () => void): AsyncGenerator<string> {
  const type = response.headers.get('content-type')?.toLowerCase() ?? ''
  if (type.startsWith('application/json')) return yield (await readBody(response, MAX_MESSAGE_BYTES)).toString()
  if (!type.startsWith('text/event-stream') || !response.body) {
    await response.body?.cancel()
    throw new McpError('malformed', `${host} answered with something other than MCP`)
  }
  const texts: string[] = []
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onEvent: event => texts.push(event.data),
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw new LinkError(`${host} sent a message of more than 64 MiB`)
    },
  })
  const decoder = new TextDecoder()
  for await (const bytes of response.body as AsyncIterable<Uint8Array>) {
    onBytes?.()
    parser.feed(decoder.decode(bytes, { stream: true }))
    yield* texts.splice(0)
  }
}
