import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { parseEndpoint, parseHttpUrl } from '../src/index.ts'
import { proxyFor } from '../src/proxy.ts'
import { AddressScreen } from '../src/screen.ts'

describe('parseEndpoint', () => {
  it.each([
    ['HTTP://Example.com:80/bcn', 'http://example.com/bcn/'],
    [' "https://example.com/Bcn///"\r\n', 'https://example.com/Bcn/'],
    ['example.com:8443/bcn', 'https://example.com:8443/bcn/'],
    ['localhost:21000', 'http://localhost:21000/'],
    ['127.0.0.1:443', 'http://127.0.0.1:443/'],
    ['[::1]:21000', 'http://[::1]:21000/'],
    ['WSS://example.com?', 'https://example.com/'],
  ])('reads %j', (typed, href) => expect(parseEndpoint(typed, 'endpoint').href).toBe(href))

  it.each([
    '',
    '/hunter22',
    'https//hunter22.com',
    'ftp://hunter22.com',
    'https://a.com/ hunter22',
    'https://ada:hunter22@a.com',
    'https://a.com/?token=hunter22',
    'https://a.com/#hunter22',
  ])('refuses %j, naming the setting and not the value', typed => {
    expect(() => parseEndpoint(typed, 'endpoint')).toThrow(
      expect.objectContaining({ fatal: true, message: expect.stringMatching(/^endpoint (?!.*hunter22)/) }),
    )
  })

  it('gives a form that reads as itself and keeps its prefix under a route', async () => {
    await fc.assert(
      fc.property(fc.webUrl(), typed => {
        const endpoint = parseEndpoint(typed, 'endpoint')
        expect(parseEndpoint(endpoint.href, 'endpoint').href).toBe(endpoint.href)
        expect(new URL('ws/bot', endpoint).href).toBe(`${endpoint.href}ws/bot`)
      }),
      { seed: 1 },
    )
  })

  it('has a sibling that keeps the path and the query', () => {
    expect(parseHttpUrl(' a.com/mcp?token=T ', 'url').href).toBe('https://a.com/mcp?token=T')
  })
})

describe('AddressScreen', () => {
  const SERVER = new URL('https://bcn.example/')
  const screenWith = (addresses, options) =>
    new AddressScreen({ endpoints: [SERVER], resolve: async () => addresses, ...options })

  it.each(['93.184.216.34', '2606:2800:220:1::1', '64:ff9b::5db8:d822'])('admits %s', async address => {
    expect(await screenWith([address]).addressesFor(SERVER)).toEqual([address])
  })

  it.each(
    `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
    ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1::1`.split(/\s+/),
  )('refuses a name that resolves to %s', async address => {
    await expect(screenWith([address]).addressesFor(SERVER)).rejects.toMatchObject({
      fatal: false,
      remedy: expect.stringContaining(`add ${address} or its range to allowedRanges`),
    })
  })

  it('asks again on every attempt, and gives out only the addresses that pass', async () => {
    const answers = [['10.0.0.1', '93.184.216.34'], ['10.0.0.1']]
    const screen = screenWith([], { resolve: async () => answers.shift() })
    expect(await screen.addressesFor(SERVER)).toEqual(['93.184.216.34'])
    await expect(screen.addressesFor(SERVER)).rejects.toThrow('bcn.example resolves to 10.0.0.1')
  })

  it('admits the listed ranges, and names the one for fake-address proxies', async () => {
    const allowedRanges = [' 198.18.0.0/15', '192.168.1.20', 'fd00::/8']
    const found = ['198.19.0.7', '192.168.1.20', 'fd00::1', '192.168.1.21']
    expect(await screenWith(found, { allowedRanges }).addressesFor(SERVER)).toEqual(found.slice(0, 3))
    await expect(screenWith(['198.19.0.7']).addressesFor(SERVER)).rejects.toMatchObject({
      remedy: expect.stringContaining('add 198.18.0.0/15 to allowedRanges'),
    })
  })

  it.each(['10/8', '10.0.0.0/33', '10.0.0.0/', 'lan'])('refuses the range %j', range => {
    expect(() => screenWith([], { allowedRanges: [range] })).toThrow('in allowedRanges is no address or range')
  })

  it('allows loopback only to a network that is configured there, and only by its own names', async () => {
    const local = screenWith(['127.0.0.1'], { endpoints: [new URL('http://localhost:21000/')] })
    expect(await local.addressesFor(new URL('http://localhost:1/'))).toEqual(['127.0.0.1', '::1'])
    await expect(local.addressesFor(new URL('http://127.0.0.1.example/'))).rejects.toThrow('not a public address')
    for (const url of ['http://localhost/', 'http://2130706433/', 'http://[::1]/']) {
      await expect(screenWith([]).addressesFor(new URL(url))).rejects.toThrow('not a public address')
    }
  })

  it('leaves to a proxy the names that do not resolve here, but no private ones', async () => {
    const blind = screenWith([], { resolve: () => Promise.reject(new Error('ENOTFOUND')) })
    await blind.checkForProxy(SERVER)
    await expect(blind.checkForProxy(new URL('http://10.0.0.1/'))).rejects.toMatchObject({ fatal: true })
    await expect(screenWith(['93.184.216.34', '10.0.0.1']).checkForProxy(SERVER)).rejects.toThrow('10.0.0.1')
  })
})

describe('proxyFor', () => {
  const proxyOf = (url, variables) => proxyFor(new URL(url), name => variables[name])?.href

  it('picks the variable by scheme, in either case, and never proxies loopback', () => {
    const variables = { https_proxy: ' secure.test:3128\r', HTTP_PROXY: 'http://plain.test' }
    expect(proxyOf('https://a.com', variables)).toBe('http://secure.test:3128/')
    expect(proxyOf('http://a.com', variables)).toBe('http://plain.test/')
    expect(proxyOf('http://localhost', variables)).toBeUndefined()
  })

  it.each([
    ['*', 'a.com', true],
    ['x.org, A.com', 'api.a.com', true],
    ['*.a.com', 'api.a.com', true],
    ['.a.com', 'nota.com', false],
    ['a.com:443', 'a.com', true],
    ['a.com:8443', 'a.com', false],
    ['10.0.0.0/8', '10.1.2.3', true],
    ['2.3', '10.1.2.3', false],
    ['[fd00::1]:443', '[fd00::1]', true],
    [',', 'a.com.', false],
  ])('with NO_PROXY=%s, goes directly to %s: %s', (NO_PROXY, host, isDirect) => {
    expect(proxyOf(`https://${host}`, { HTTPS_PROXY: 'proxy.test', NO_PROXY }) === undefined).toBe(isDirect)
  })

  it('refuses a proxy that it cannot use, without repeating its password', () => {
    expect(() => proxyOf('https://a.com', { HTTPS_PROXY: 'socks5://ada:hunter22@proxy.test' })).toThrow(
      /^HTTPS_PROXY is not an http or https URL$/,
    )
  })
})
