import { BlockList, isIP } from 'node:net'

/** The URL's host as sockets and resolvers take it: an IPv6 address has no brackets. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '')
}

/** A set of IP addresses. */
export class AddressRanges {
  readonly #list = new BlockList()

  /** Takes one address or a CIDR range. False if the text is neither. */
  add(range: string): boolean {
    const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range.trim()) ?? []
    const bits = isIP(address) === 4 ? 32 : 128
    if (!isIP(address) || Number(prefix) > bits) return false
    this.#list.addSubnet(address, Number(prefix ?? bits), familyOf(address))
    return true
  }

  has(address: string): boolean {
    return this.#list.check(address, familyOf(address))
  }
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6'
}
