// What every stand-in server shares: HTTP routes under a path prefix, a log, refusals, and a front that can fail.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { closeServer, listenOnLoopback, LOOPBACK } from '../loopback.ts'
import { FaultFront } from './fault-front.ts'
import { sendJson } from './http.ts'

export interface HttpCall {
  /** The method and the path below the prefix, such as `POST /register`. Outside the prefix, the method alone. */
  route: string
  url: URL
  headers: IncomingHttpHeaders
  body: Buffer
  /** On the clock of `performance.now()`. */
  atMs: number
}

export type HttpHandler = (call: HttpCall, response: ServerResponse) => void | Promise<void>
export type UpgradeHandler = (request: IncomingMessage, socket: Socket, head: Buffer) => void

export interface Refusal {
  status: number
  /** Every route unless given. */
  route?: string
  /** Until lifted unless given. */
  times?: number
  retryAfterSeconds?: number
  headers?: Record<string, string>
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown
}

export abstract class StandIn implements AsyncDisposable {
  readonly faults = new FaultFront()
  /** Every HTTP request and upgrade, refused ones included. */
  readonly calls: HttpCall[] = []
  readonly routes = new Map<string, HttpHandler>()
  protected readonly upgrades = new Map<string, UpgradeHandler>()
  readonly #refusals = new Set<Refusal & { times: number }>()
  readonly #pathPrefix: string
  readonly #http = createServer((request, response) => {
    // A body that a cut left unfinished was never received. A handler's own failure is left to fail the test.
    void buffer(request).then(
      body => this.#serve(this.#record(request, body), response),
      () => {},
    )
  })

  constructor(pathPrefix = '') {
    this.#pathPrefix = pathPrefix
    this.#http.on('upgrade', (request, socket: Socket, head) => this.#upgrade(request, socket, head))
  }

  /** The address to configure, with the path prefix and without a trailing slash. */
  get url(): string {
    return `http://${LOOPBACK}:${this.faults.port}${this.#pathPrefix}`
  }

  /** Answers requests and upgrades with this status. Returns the function that lifts the refusal. */
  refuse(refusal: Refusal): () => void {
    const active = { times: Infinity, ...refusal }
    this.#refusals.add(active)
    return () => void this.#refusals.delete(active)
  }

  /** Drops every connection and all that the real server keeps only in memory. */
  async restart(downMs = 0): Promise<void> {
    this.faults.down()
    this.forgetVolatileState()
    await this.faults.cut(downMs)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.faults[Symbol.asyncDispose]()
    this.forgetVolatileState()
    this.#http.closeAllConnections()
    await closeServer(this.#http)
  }

  protected abstract forgetVolatileState(): void

  protected async listen(): Promise<this> {
    await this.faults.listen(await listenOnLoopback(this.#http))
    return this
  }

  #upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    socket.on('error', () => {})
    const call = this.#record(request, Buffer.alloc(0))
    const refusal = this.#refusalOf(call, this.upgrades)
    if (!refusal) return this.upgrades.get(call.route)?.(request, socket, head)
    const response = new ServerResponse(request)
    response.shouldKeepAlive = false
    response.assignSocket(socket)
    sendRefusal(
      response.on('finish', () => socket.destroySoon()),
      refusal,
    )
  }

  async #serve(call: HttpCall, response: ServerResponse): Promise<void> {
    const refusal = this.#refusalOf(call, this.routes)
    if (refusal) sendRefusal(response, refusal)
    else await this.routes.get(call.route)?.(call, response)
  }

  #record(request: IncomingMessage, body: Buffer): HttpCall {
    const url = new URL(new URL(this.url).origin + request.url)
    const path = url.pathname.startsWith(`${this.#pathPrefix}/`) ? url.pathname.slice(this.#pathPrefix.length) : ''
    const call = { route: `${request.method} ${path}`, url, headers: request.headers, body, atMs: performance.now() }
    this.calls.push(call)
    return call
  }

  #refusalOf(call: HttpCall, known: Map<string, unknown>): Refusal | undefined {
    const refusal = [...this.#refusals].find(({ route = call.route, times }) => route === call.route && times > 0)
    if (refusal) refusal.times--
    return refusal ?? (known.has(call.route) ? undefined : { status: 404, body: { error: 'not_found' } })
  }
}

function sendRefusal(response: ServerResponse, { status, body, headers, retryAfterSeconds }: Refusal): void {
  const retryAfter = retryAfterSeconds === undefined ? {} : { 'retry-after': String(retryAfterSeconds) }
  if (typeof body === 'string') response.writeHead(status, { ...retryAfter, ...headers }).end(body)
  else sendJson(response, status, body ?? { error: 'refused' }, { ...retryAfter, ...headers })
}
