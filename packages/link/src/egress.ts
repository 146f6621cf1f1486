// A network's only way out. Every request and socket is screened, then pinned to its addresses or proxied.
import http from 'node:http'
import https from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { readBody, type Route, send } from './http.ts'
import { LinkError } from './link-error.ts'
import { withDeadline } from './liveness.ts'
import { proxyFor, TunnelAgent, type VariableReader } from './proxy.ts'
import { checkedHeaders, redactorFor, refusalOf } from './refusal.ts'
import { AddressScreen, type ScreenOptions } from './screen.ts'
import { type LiveSocket, type SocketOptions, upgrade } from './socket.ts'

/** Idle connections go before the 5 s after which many servers drop them. They keep no process alive. */
const POOL = { keepAlive: true, timeout: 4000 }
const DEFAULT_MAX_BYTES = 1024 * 1024

export interface EgressOptions extends ScreenOptions {
  /** Reads the proxy variables: pass host's `launchVariable`. */
  variable: VariableReader
}

export interface ReadOptions extends Pick<RequestInit, 'method' | 'headers' | 'body'> {
  /** For the whole exchange, the body included. */
  timeoutMs: number
  signal?: AbortSignal
  /** By default 1 MiB. */
  maxBytes?: number
  /** By default none. Each one is screened, and followed with a bare GET: no header or body goes along. */
  maxRedirects?: number
  /** To mask in a refusal, besides the query, a form body and credential headers. */
  secrets?: string[]
}

export class Egress {
  readonly #screen: AddressScreen
  readonly #variable: VariableReader
  readonly #httpPool = new http.Agent(POOL)
  readonly #httpsPool = new https.Agent(POOL)

  /** Throws a fatal {@link LinkError} for a bad `allowedRanges`. */
  constructor(options: EgressOptions) {
    this.#screen = new AddressScreen(options)
    this.#variable = options.variable
  }

  /** For libraries that take a custom `fetch`. It follows no redirect and has no time limit, so streams may idle. */
  readonly fetch = async (address: string | URL, init: RequestInit = {}): Promise<Response> => {
    const url = checkedUrl(address)
    const signal = init.signal ?? undefined
    const request = { url, method: init.method, headers: checkedHeaders(init.headers), body: init.body }
    return send(request, await this.#route(url, signal), signal)
  }

  /** The body of a 2xx answer. Any other answer throws an `HttpRefusal`. */
  read(address: string | URL, options: ReadOptions): Promise<Buffer> {
    return this.stream(address, options, response => readBody(response, options.maxBytes ?? DEFAULT_MAX_BYTES))
  }

  /** Like {@link read}, for a caller that reads the body itself and sets its own limit on it. */
  async stream<Result>(
    address: string | URL,
    options: Omit<ReadOptions, 'maxBytes'>,
    consume: (response: Response) => Promise<Result>,
  ): Promise<Result> {
    let url = checkedUrl(address)
    return withDeadline({ ...options, from: url.host }, async signal => {
      const redactor = redactorFor(url, options)
      let response = await this.fetch(url, { ...options, signal })
      for (let left = options.maxRedirects ?? 0; left > 0; left--) {
        const location = response.headers.get('location')
        if (!location || response.status < 300 || response.status >= 400) break
        await response.body?.cancel()
        url = checkedUrl(location, url)
        for (const value of url.searchParams.values()) redactor.add(value)
        response = await this.fetch(url, { signal })
      }
      if (!response.ok) throw await refusalOf(url, response, redactor)
      // A body that was left unread would keep its connection open.
      return consume(response).finally(() => response.body?.cancel().catch(() => {}))
    })
  }

  /** Like {@link read}, parsed as JSON. */
  async json(address: string | URL, options: ReadOptions): Promise<unknown> {
    const body = await this.read(address, options)
    try {
      return JSON.parse(new TextDecoder().decode(body))
    } catch {
      // The parser's own message quotes the text.
      throw new LinkError(`${checkedUrl(address).host} answered with something other than JSON`)
    }
  }

  /** Opens a WebSocket at an `http:` or `https:` URL. A refused upgrade throws an `HttpRefusal`. */
  async openSocket(address: string | URL, options: SocketOptions): Promise<LiveSocket> {
    const url = checkedUrl(address)
    return withDeadline({ ...options, from: url.host }, async opening =>
      upgrade(url, await this.#route(url, opening), options, opening),
    )
  }

  async #route(url: URL, signal: AbortSignal | undefined): Promise<Route> {
    const proxy = proxyFor(url, this.#variable)
    if (proxy) {
      await this.#screen.checkForProxy(url)
      return { agent: new TunnelAgent(proxy, url, signal) }
    }
    const lookup = pinnedTo(await this.#screen.addressesFor(url))
    return { agent: url.protocol === 'https:' ? this.#httpsPool : this.#httpPool, lookup }
  }
}

function pinnedTo(addresses: string[]): LookupFunction {
  const found = addresses.map(address => ({ address, family: isIP(address) }))
  // Sockets expect a later turn: an immediate failure would come before their error listeners.
  return (_hostname, { all }, callback) =>
    setImmediate(() => (all ? callback(null, found) : callback(null, found[0]?.address ?? '', found[0]?.family)))
}

/** The platform's own errors quote the URL, and with it any token in its query. */
function checkedUrl(address: string | URL, base?: URL): URL {
  const url = URL.parse(String(address), base?.href)
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new LinkError('the address is not an http or https URL, or holds a user name or password')
  }
  url.hash = ''
  return url
}
