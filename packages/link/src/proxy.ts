// HTTP_PROXY, HTTPS_PROXY and NO_PROXY, read through the caller so that no agent-written `.env` can set them.
import type { ClientRequest } from 'node:http'
import { isIP, type Socket } from 'node:net'
import { HttpsProxyAgent } from 'https-proxy-agent'
import { AddressRanges, hostOf } from './address-ranges.ts'
import { isLoopbackUrl } from './endpoint.ts'
import { LinkError } from './link-error.ts'

export type VariableReader = (name: string) => string | undefined

/** The proxy for an `http:` or `https:` URL, if any. Loopback is never proxied. */
export function proxyFor(url: URL, variable: VariableReader): URL | undefined {
  const read = (name: string): string => (variable(name.toLowerCase()) || variable(name) || '').trim()
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY'
  const typed = read(name)
  if (!typed || isLoopbackUrl(url)) return undefined
  const exemptions = read('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/)
  if (exemptions.some(entry => exempts(entry, url))) return undefined
  const proxy = URL.parse(typed.includes('://') ? typed : `http://${typed}`)
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy
  throw new LinkError(`${name} is not an http or https URL`, {
    remedy: `set it like http://127.0.0.1:7890, or add ${url.hostname} to NO_PROXY, and restart DSH`,
    fatal: true,
  })
}

function exempts(entry: string, url: URL): boolean {
  if (entry === '*') return true
  const [, name = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? []
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false
  const host = hostOf(url)
  const ranges = new AddressRanges()
  if (isIP(host)) return ranges.add(name) && ranges.has(host)
  const domain = name.replace(/^\*?\./, '')
  return domain !== '' && `.${host}`.endsWith(`.${domain}`)
}

/** Tunnels with CONNECT. Its base class would pass the proxy's refusal off as the server's answer. */
export class TunnelAgent extends HttpsProxyAgent<string> {
  readonly #isSecure: boolean

  constructor(proxy: URL, target: URL, signal: AbortSignal | undefined) {
    super(proxy, { signal })
    this.#isSecure = target.protocol === 'https:'
  }

  /** The base class guesses this from the stack trace. */
  override isSecureEndpoint(): boolean {
    return this.#isSecure
  }

  override async connect(
    request: ClientRequest,
    options: Parameters<HttpsProxyAgent<string>['connect']>[1],
  ): Promise<Socket> {
    let status = 0
    request.once('proxyConnect', (answer: { statusCode: number }) => (status = answer.statusCode))
    const socket = await super.connect(request, options)
    if (status === 200) return socket
    throw new LinkError(`the proxy ${this.proxy.host} refused the connection with HTTP ${status}`, {
      remedy: `check HTTPS_PROXY and HTTP_PROXY, or add ${options.host} to NO_PROXY`,
    })
  }
}
