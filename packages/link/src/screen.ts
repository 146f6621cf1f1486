// Decides which addresses a network may reach, so that neither DNS nor a remote message can aim it at a private one.
import { lookup } from 'node:dns/promises'
import { isIP } from 'node:net'
import ipaddr from 'ipaddr.js'
import { AddressRanges, hostOf } from './address-ranges.ts'
import { isLoopbackUrl } from './endpoint.ts'
import { LinkError } from './link-error.ts'
import { withDeadline } from './liveness.ts'

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3')
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96')
const FAKE_ADDRESSES = '198.18.0.0/15'
/** Behind a proxy, outside names often do not resolve at all, and may take long to say so. */
const PROXIED_LOOKUP_MS = 2000

export interface ScreenOptions {
  /** What the operator configured. Loopback URLs are allowed only if one of these is on loopback. */
  endpoints: URL[]
  /** The row's `allowedRanges`: addresses and CIDR ranges that are allowed besides public ones. */
  allowedRanges?: readonly string[]
  /** Gives a name's addresses. By default the system's resolver. */
  resolve?: (hostname: string) => Promise<string[]>
}

export class AddressScreen {
  readonly #allowed = new AddressRanges()
  readonly #allowsLoopback: boolean
  readonly #resolve: (hostname: string) => Promise<string[]>

  constructor({ endpoints, allowedRanges = [], resolve = resolveBySystem }: ScreenOptions) {
    this.#allowsLoopback = endpoints.some(isLoopbackUrl)
    this.#resolve = resolve
    for (const range of allowedRanges) {
      if (this.#allowed.add(range)) continue
      throw new LinkError(`"${range}" in allowedRanges is no address or range`, {
        remedy: 'write it like 192.168.1.20 or 10.0.0.0/8',
        fatal: true,
      })
    }
  }

  /** The addresses that a connection to the URL may use. Connect to these, and do not resolve the name again. */
  async addressesFor(url: URL): Promise<string[]> {
    const addresses = await this.#lookUp(url)
    const admitted = addresses.filter(address => this.#admits(url, address))
    if (admitted.length === 0) throw refusal(url, addresses[0] ?? 'nothing')
    return admitted
  }

  /** A proxy picks the address itself, so every one that is known here must pass. */
  async checkForProxy(url: URL): Promise<void> {
    const deadline = { from: 'DNS', timeoutMs: PROXIED_LOOKUP_MS }
    const addresses = await withDeadline(deadline, () => this.#lookUp(url)).catch(() => [])
    const refused = addresses.find(address => !this.#admits(url, address))
    if (refused) throw refusal(url, refused)
  }

  async #lookUp(url: URL): Promise<string[]> {
    const host = hostOf(url)
    if (isIP(host)) return [host]
    return isLoopbackUrl(url) ? ['127.0.0.1', '::1'] : this.#resolve(host)
  }

  #admits(url: URL, address: string): boolean {
    return (this.#allowsLoopback && isLoopbackUrl(url)) || this.#allowed.has(address) || isPublic(address)
  }
}

async function resolveBySystem(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(found => found.address)
}

function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address)
  if (parsed.kind() === 'ipv4') return parsed.range() === 'unicast'
  if (parsed.match(NAT64)) return isPublic(parsed.toByteArray().slice(12).join('.'))
  return parsed.match(GLOBAL_IPV6) && parsed.range() === 'unicast'
}

function refusal(url: URL, address: string): LinkError {
  const host = hostOf(url)
  const fakes = new AddressRanges()
  fakes.add(FAKE_ADDRESSES)
  const remedy = fakes.has(address)
    ? `if a proxy on this machine hands out such addresses, add ${FAKE_ADDRESSES} to allowedRanges`
    : `if the server really is there, add ${address} or its range to allowedRanges`
  // A name may resolve better later, as it does after a captive portal.
  return host === address
    ? new LinkError(`${address} is not a public address`, { remedy, fatal: true })
    : new LinkError(`${host} resolves to ${address}, which is not a public address`, { remedy })
}
