// The plugin alone, without the core. The cases follow one operator, in order.
import { spawn } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Dsh, OrgxMcpServer, signInToOrgx, until } from '@workhitch/dsh-testkit'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { resolveSettings } from '../src/settings.ts'

const OFTEN = [{ id: 'orgx-mcp', config: { checkIntervalMs: 100 } }]
const WIZARD_GRANT = JSON.stringify({ source: 'pkce', storage: 'file', apiKey: 'wizard:a', refreshToken: 'wizard:r' })
let server, dsh, wizardFile

const methodsSince = index => server.mcpCalls.slice(index).map(call => JSON.parse(call.body.toString() || '{}').method)

beforeAll(async () => {
  server = await OrgxMcpServer.start()
  dsh = await Dsh.create({ packages: ['orgx-mcp'], env: { ORGX_MCP_URL: server.mcpUrl } })
  const wizardFolder = join(dsh.home.userHome, '.config/useorgx/wizard')
  mkdirSync(wizardFolder, { recursive: true })
  writeFileSync((wizardFile = join(wizardFolder, 'auth.json')), WIZARD_GRANT)
  await dsh.start()
})
afterAll(async () => {
  await using _server = server
  await dsh[Symbol.asyncDispose]()
})

it('shows a missing token, a gateway key in its place and a refused one as failed', async () => {
  expect(await dsh.waitForLink('orgx-mcp', 'failed')).toMatch(/is not set.*orgx-deepseek-harness-login\.$/)

  dsh.home.writeCredentials({ ORGX_MCP_ACCESS_TOKEN: 'oxk_0123456789abcdef' })
  await dsh.waitForLine(/failed: ORGX_MCP_ACCESS_TOKEN holds an oxk_ gateway key.*Move the key to ORGX_API_KEY/)
  expect(server.calls).toEqual([])

  dsh.home.writeCredentials({ ORGX_MCP_ACCESS_TOKEN: 'user-1:unknown:token' })
  await dsh.waitForLine('failed: ORGX_MCP_ACCESS_TOKEN was refused')
  expect(server.statuses).toEqual([401])
})

it('connects when the token is replaced, and stays within 20 requests an idle hour', async () => {
  const before = server.mcpCalls.length
  dsh.home.writeCredentials({ ORGX_MCP_ACCESS_TOKEN: server.oauth.issue() })
  await dsh.waitForLink('orgx-mcp')
  const opening = methodsSince(before)
  expect(opening).toEqual(['initialize', 'notifications/initialized', 'tools/list'])

  await dsh.setRows(OFTEN)
  await until('three checks', () => methodsSince(before).filter(method => method === 'ping').length >= 3)
  const all = methodsSince(before)
  expect(new Set(all.slice(all.indexOf('ping')))).toEqual(new Set(['ping']))
  const { checkIntervalMs } = resolveSettings({ reflect: { get() {} } }, 'orgx-mcp', { url: server.mcpUrl })
  expect(opening.length + 3_600_000 / checkIntervalMs).toBeLessThanOrEqual(20)
})

it('sends nothing until a Retry-After has passed', async () => {
  const before = server.mcpCalls.length
  server.refuse({ status: 429, retryAfterSeconds: 6, times: 1 })

  expect(await dsh.waitForLink('orgx-mcp', 'retrying')).toMatch(/HTTP 429.*Wait/)
  await dsh.waitForLink('orgx-mcp')

  const times = server.mcpCalls.slice(before).map(call => call.atMs)
  expect(Math.max(...times.slice(1).map((atMs, index) => atMs - times[index]))).toBeGreaterThanOrEqual(6000)
})

it('takes up a browser sign-in without a restart', async () => {
  dsh.home.writeCredentials({ ORGX_MCP_ACCESS_TOKEN: undefined })
  await dsh.waitForLink('orgx-mcp', 'failed')
  server.oauth.accessTokenSeconds = 1
  server.requestsPerHour = Infinity

  const { code, stderr } = await signInToOrgx(dsh, server)

  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/Signed in to OrgX\.\n$/) })
  await dsh.waitForLink('orgx-mcp')
  expect([...server.oauth.clients.values()]).toMatchObject([{ client_name: 'Workhitch for DeepSeek Harness' }])
  expect(server.oauth.grants).toMatchObject([{ scope: expect.stringContaining('offline_access') }])
  expect(readdirSync(join(dsh.home.path, 'profiles')).sort()).toEqual(['base', 'node_modules'])
})

it('lets two processes share the grant, and never presents a refresh token twice', async () => {
  const other = await dsh.startAnother()
  await other.waitForLink('orgx-mcp', 'ready')
  const [grant] = server.oauth.grants
  const { refreshes } = grant

  await until('eight refreshes', () => grant.refreshes >= refreshes + 8)

  expect(grant.reuses).toBe(0)
  for (const process of [dsh.process, other]) await process.waitForLink('orgx-mcp', 'ready')
  await other.stop()
})

it('refreshes again when a process was killed while it held the lock on the credentials', async () => {
  const lock = join(dsh.home.path, '.credentials.yaml.lock')
  using holder = spawn('sleep', ['600'])
  await until('the lock', () => {
    try {
      writeFileSync(lock, `${holder.pid}\n`, { flag: 'wx' })
      return true
    } catch {
      return false
    }
  })
  expect(await dsh.waitForLink('orgx-mcp', 'retrying')).toContain('writer lock')
  expect(readFileSync(lock, 'utf8')).toBe(`${holder.pid}\n`)

  holder.kill('SIGKILL')

  await dsh.waitForLink('orgx-mcp')
  expect(server.oauth.grants[0].reuses).toBe(0)
})

it('outlasts a token endpoint that is down, and asks for a new sign-in when the grant has ended', async () => {
  const lift = server.refuse({ status: 503, route: 'POST /token' })
  await dsh.waitForLink('orgx-mcp', 'retrying')
  lift()
  await dsh.waitForLink('orgx-mcp')

  server.oauth.grants[0].isRevoked = true

  expect(await dsh.waitForLink('orgx-mcp', 'failed')).toMatch(/ended the sign-in.*orgx-deepseek-harness-login/)
})

it('sends the grant to no other server', async () => {
  await using other = await OrgxMcpServer.start()

  await dsh.setRows([{ id: 'orgx-mcp', config: { url: `${other.url}/` } }])

  await dsh.waitForLine(`failed: the stored sign-in is for ${server.url}`)
  expect(other.calls).toEqual([])
})

it('shows a bad setting as failed, and stays up', async () => {
  await dsh.setRows([{ id: 'orgx-mcp', config: { checkIntervalMs: 'often' } }])

  expect(await dsh.waitForLine('failed: checkIntervalMs')).toContain('Correct the row "orgx-mcp"')
})

it("has printed no token, and has left the wizard's grant alone", () => {
  expect([...server.oauth.accessTokens.keys()].filter(token => dsh.stderr.includes(token))).toEqual([])
  expect(server.calls.filter(call => `${call.headers.authorization}${call.body}`.includes('wizard'))).toEqual([])
  expect(readFileSync(wizardFile, 'utf8')).toBe(WIZARD_GRANT)
})
