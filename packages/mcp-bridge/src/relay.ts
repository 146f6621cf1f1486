// The MCP server that DSH's client talks to, on loopback. That client takes a fixed URL and fixed headers and never
// renews a session, so it gets a server that has no sessions and never restarts. It learns no token of the real one.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { isDeepStrictEqual } from 'node:util'
import { describeError } from '@workhitch/dsh-link'
import * as z from 'zod'
import {
  type Message,
  METHOD_NOT_FOUND,
  parseMessage,
  PROTOCOL_VERSION,
  textResult,
  type Tool,
  type ToolResult,
} from './messages.ts'

/** The client's `fetch` gives up on a body that is silent for 300 s. */
const KEEP_ALIVE_MS = 60_000
/** Without `instructions`, which newer hosts would put in the prompt and older ones would not. */
const GREETING = {
  protocolVersion: PROTOCOL_VERSION,
  capabilities: { tools: { listChanged: true } },
  serverInfo: { name: 'workhitch-relay', version: '1' },
}
const Call = z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()).default({}) })
const Cancellation = z.object({ requestId: z.union([z.string(), z.number()]) })

/** Carries out a call of the model's. The model is shown a throw as the call's error. */
export type ToolCaller = (name: string, args: Record<string, unknown>, signal: AbortSignal) => Promise<ToolResult>

export class Relay {
  /** Keeps out every other program on this machine, the agent's shell included. */
  readonly authorization = `Bearer ${randomBytes(32).toString('hex')}`
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch(() => response.destroy())
  })
  readonly #call: ToolCaller
  readonly #openCalls = new Map<Message['id'], ServerResponse>()
  #tools: Tool[] = []
  #isListStale = false
  #pushes: ServerResponse | undefined

  constructor(call: ToolCaller) {
    this.#call = call
  }

  /** Resolves with the relay's URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1').unref(), 'listening')
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/`
  }

  async close(): Promise<void> {
    const closed = new Promise(resolve => this.#server.close(resolve))
    this.#server.closeAllConnections()
    await closed
  }

  setTools(tools: Tool[]): void {
    if (isDeepStrictEqual(tools, this.#tools)) return
    this.#tools = tools
    this.#isListStale = true
    this.#announceChange()
  }

  #announceChange(): void {
    if (this.#isListStale) this.#pushes?.write(frame({ method: 'notifications/tools/list_changed' }))
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (!this.#admits(request)) return response.writeHead(401).end()
    if (request.method === 'GET') {
      this.#pushes = openStream(response)
      return this.#announceChange()
    }
    const message = parseMessage(await text(request))
    if (!message) return response.writeHead(400).end()
    const { id, method, params } = message
    if (method === 'notifications/cancelled') this.#openCalls.get(Cancellation.parse(params).requestId)?.end()
    if (id === undefined) return response.writeHead(202).end()

    const over = new AbortController()
    this.#openCalls.set(id, openStream(response))
    response.on('close', () => {
      this.#openCalls.delete(id)
      over.abort(new Error('the tool call was cancelled'))
    })
    const result = await this.#resultOf(message, over.signal)
    if (!response.writableEnded) response.end(frame(result ? { id, result } : { id, error: METHOD_NOT_FOUND }))
  }

  async #resultOf({ method, params }: Message, signal: AbortSignal): Promise<object | undefined> {
    switch (method) {
      case 'initialize':
        return GREETING
      case 'ping':
        return {}
      case 'tools/list':
        this.#isListStale = false
        return { tools: this.#tools }
      case 'tools/call': {
        const call = Call.parse(params)
        return this.#call(call.name, call.arguments, signal).catch((error: unknown) =>
          textResult(describeError(error), { isError: true }),
        )
      }
      default:
        return undefined
    }
  }

  #admits({ headers }: IncomingMessage): boolean {
    const [given, expected] = [Buffer.from(headers.authorization ?? ''), Buffer.from(this.authorization)]
    return given.length === expected.length && timingSafeEqual(given, expected)
  }
}

function openStream(response: ServerResponse): ServerResponse {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
  const keepAlive = setInterval(() => response.writableEnded || response.write(':\n\n'), KEEP_ALIVE_MS).unref()
  return response.on('close', () => clearInterval(keepAlive))
}

function frame(message: Message): string {
  return `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`
}
