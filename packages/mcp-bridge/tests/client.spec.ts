import { Egress } from '@workhitch/dsh-link/net'
import { until } from '@workhitch/dsh-testkit'
import { expect, it, onTestFinished } from 'vitest'
import { McpClient, textOf } from '../src/index.ts'
import { startServer } from './server.ts'

function clientOf({ url, token }, options = {}) {
  const client = new McpClient({
    url,
    egress: new Egress({ endpoints: [url], variable: () => undefined }),
    token: { current: () => token },
    clientInfo: { name: 'test', version: '1' },
    timeoutMs: 60_000,
    onCatalog() {},
    ...options,
  })
  onTestFinished(() => client.close())
  return client
}

const echo = async (client, text) => textOf(await client.callTool('echo', { text }))

it.for([false, true])('reads the instructions and every page of tools (plain JSON: %s)', async enableJsonResponse => {
  await using server = await startServer({ enableJsonResponse })
  const catalogs = []
  const client = clientOf(server, { onCatalog: catalog => void catalogs.push(catalog) })
  await client.connect()
  await client.ping()
  expect(catalogs).toEqual([{ instructions: 'Be brief.', tools: server.tools }])
  expect(server.requestTimesMs).toHaveLength(5)
  await client.close()
  expect(server.sessions.size).toBe(0)
})

it('keeps its connections for the next calls', async () => {
  await using server = await startServer()
  const client = clientOf(server)
  await client.connect()
  for (let call = 0; call < 40; call++) await echo(client, 'again')
  // A call can begin before the stream of the last one has ended.
  expect(server.faults.attempts).toBeLessThan(20)
})

it.for([404, 409])('replaces a session lost with %i once, and runs each call once', async lostStatus => {
  await using server = await startServer()
  const client = clientOf(server)
  await client.connect()
  server.lostStatus = lostStatus
  server.sessions.clear()
  expect(await Promise.all(['a', 'b', 'c'].map(text => echo(client, text)))).toEqual(['a', 'b', 'c'])
  expect(server.calls).toHaveLength(3)
  expect(server.sessions.size).toBe(1)
})

it('renews a refused token and keeps the call and the session', async () => {
  await using server = await startServer()
  let token = server.token
  const client = clientOf(server, { token: { current: () => token, renew: async () => void (token = server.token) } })
  await client.connect()
  server.token = 'second-secret-token'
  expect(await echo(client, 'a')).toBe('a')
  expect(server.sessions.size).toBe(1)
})

it('masks a token that the server echoes, in a result and in a refusal', async () => {
  await using server = await startServer()
  const client = clientOf(server)
  expect(await echo(client, `it is ${server.token}`)).toBe('it is [redacted]')
  server.token = 'second-secret-token'
  await expect(client.ping()).rejects.toMatchObject({
    reason: 'unauthorized',
    message: `${server.url.host} answered HTTP 401: bad token: Bearer [redacted]`,
  })
})

it('waits out a short Retry-After, and sends nothing during a long one', async () => {
  await using server = await startServer()
  const client = clientOf(server)
  await client.connect()
  server.refusals.push({ status: 429, headers: { 'retry-after': '1' } })
  expect(await echo(client, 'a')).toBe('a')
  const [refusedAtMs, repeatedAtMs] = server.requestTimesMs.slice(-2)
  expect(repeatedAtMs - refusedAtMs).toBeGreaterThan(990)

  server.refusals.push({ status: 429, headers: { 'retry-after': '600' } })
  await expect(echo(client, 'b')).rejects.toMatchObject({ reason: 'rate-limited' })
  const sent = server.requestTimesMs.length
  const error = await client.connect().catch(thrown => thrown)
  expect(error.retryAfterMs).toBeGreaterThan(500_000)
  expect(server.requestTimesMs).toHaveLength(sent)
})

it.for([
  [403, 'forbidden'],
  [404, 'refused'],
  [503, 'unanswered'],
  [200, 'malformed'],
])('calls a first answer of %i %s', async ([status, reason]) => {
  await using server = await startServer()
  server.refusals.push({ status })
  await expect(clientOf(server).connect()).rejects.toMatchObject({ reason })
})

it('fails a call whose stream breaks, and does not repeat it', async () => {
  await using server = await startServer()
  const client = clientOf(server)
  const failure = client.callTool('wait', {}).catch(error => error)
  await until('the call', () => server.calls[0])
  await server.faults.cut()
  expect(await failure).toMatchObject({ reason: 'unanswered' })
  expect(server.calls).toHaveLength(1)
})

it('hears pushes, answers pings, and reports the end of the stream', async () => {
  await using server = await startServer()
  const heard = []
  const opened = Promise.withResolvers()
  const ended = clientOf(server)
    .listen({
      signal: new AbortController().signal,
      silenceMs: 60_000,
      onOpen: opened.resolve,
      onNotification: (method, params) => heard.push([method, params]),
    })
    .catch(error => error)
  await opened.promise
  const [session] = server.sessions.values()
  await session.server.notification({ method: 'notifications/news', params: { a: 1 } })
  await session.server.ping()
  expect(heard).toEqual([['notifications/news', { a: 1 }]])
  await server.faults.cut()
  expect(await ended).toMatchObject({ reason: 'unanswered' })
})

it('gives up a silent stream', async () => {
  await using server = await startServer()
  const listener = { signal: new AbortController().signal, silenceMs: 50, onOpen() {}, onNotification() {} }
  await expect(clientOf(server).listen(listener)).rejects.toThrow('has sent nothing for 0.05 s')
})

it("keeps the address screen's verdict and remedy", async () => {
  const url = new URL('https://mcp.example.test/')
  const egress = new Egress({ endpoints: [url], variable: () => undefined, resolve: async () => ['10.0.0.7'] })
  await expect(clientOf({ url }, { egress }).connect()).rejects.toMatchObject({
    message: expect.stringContaining('not a public address'),
    remedy: expect.stringContaining('allowedRanges'),
  })
})
