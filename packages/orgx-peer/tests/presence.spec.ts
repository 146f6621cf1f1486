import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { hold, says, ScriptedModel, until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { useWorld } from './world.ts'

const row = config => [{ id: 'orgx-peer', config: { presenceIntervalMs: 200, ...config } }]
const world = useWorld({
  rows: row(),
  prepare({ dsh, mcp }) {
    dsh.home.writeCredentials({ DEEPSEEK_API_KEY: dsh.model.apiKey, ORGX_MCP_ACCESS_TOKEN: mcp.oauth.issue() })
    const telemetry = {
      DSH_TELEMETRY_DISABLED: '',
      DSH_TELEMETRY_MODE: 'FEEDBACK_ONLY',
      DSH_TELEMETRY_OTLP_URL: `${mcp.url}/logs`,
    }
    return { ...telemetry, DEEPSEEK_API_KEY: undefined, ORGX_MCP_ACCESS_TOKEN: undefined }
  },
})

const reports = status =>
  until(`a heartbeat with ${status}`, () => {
    const latest = world.gateway.heartbeats.at(-1)
    return latest.metadata.auth_status === status && latest
  })
const NOT_READY = { subscription_active: false, metadata: { transport_online: true, dispatch_ready: false } }

it('sends a heartbeat that is not ready, then the licence, then opens the socket and is ready', () => {
  const { calls, heartbeats } = world.gateway

  expect(calls.slice(0, 4).map(call => call.route.replace('/api/v1/', ''))).toEqual([
    'POST gateway/heartbeat',
    'POST licenses/heartbeat',
    'GET gateway/stream',
    'POST gateway/heartbeat',
  ])
  const steady = { runtime_online: true, auth_status: 'authenticated', probe_version: '0.1.0-rc.8', queue_depth: 0 }
  expect(heartbeats.slice(0, 2).map(({ metadata }) => metadata)).toMatchObject([
    { ...steady, transport_online: false, dispatch_ready: false },
    { ...steady, transport_online: true, dispatch_ready: true },
  ])
})

it('says that the profile exports telemetry', async () => {
  expect(await world.dsh.waitForLink('orgx-peer')).toMatch(/exports DSH telemetry.*DSH_TELEMETRY_DISABLED=1/)
})

it('asks the provider at most every third heartbeat, and MCP not at all', async () => {
  const { gateway, dsh, mcp } = world

  await until('twelve heartbeats', () => gateway.heartbeats.length >= 12)

  const elapsedMs = performance.now() - mcp.calls[0].atMs
  expect(dsh.model.balance.checks).toBeGreaterThan(1)
  expect(dsh.model.balance.checks).toBeLessThanOrEqual(2 + elapsedMs / 600)
  expect([mcp.mcpCalls.length, gateway.licences.length]).toEqual([3, 1])
})

it('is not ready while the balance is empty, and still delivers the receipt of a run under way', async () => {
  const gate = hold()
  const { run } = world.dispatch([[gate, says('Just in time.')]])
  await gate.reached()

  world.dsh.model.balance.isAvailable = false

  expect(await reports('provider_balance_unavailable')).toMatchObject({ ...NOT_READY, metadata: { queue_depth: 1 } })
  expect(await world.dsh.waitForLink('orgx-peer', 'retrying')).toMatch(/no balance\. Top up/)
  gate.release()
  await run.event('receipt')
  world.dsh.model.balance.isAvailable = true
  await world.dsh.waitForLink('orgx-peer')
})

it.for([
  ['DEEPSEEK_API_KEY', 'sk-another-key', 'provider_auth_rejected', 'retrying'],
  ['DEEPSEEK_API_KEY', undefined, 'provider_credential_missing', 'failed'],
  ['ORGX_MCP_ACCESS_TOKEN', 'user-1:unknown:token', 'mcp_probe_failed', 'retrying'],
  ['ORGX_MCP_ACCESS_TOKEN', undefined, 'mcp_credential_missing', 'failed'],
])('is not ready while %s is %s', async ([name, value, status, state]) => {
  const { dsh } = world
  const good = dsh.home.readCredentials()[name]

  dsh.home.writeCredentials({ [name]: value })

  expect(await reports(status)).toMatchObject(NOT_READY)
  await dsh.waitForLink('orgx-peer', state)
  dsh.home.writeCredentials({ [name]: good })
  await dsh.waitForLink('orgx-peer')
})

it('asks for no work while the operator has paused it', async () => {
  const plugin = world.dsh.home.writePlugin(
    'pauser',
    `export const inject = ['workhitch']
     export const apply = (ctx, { action }) => ctx.workhitch.operator[action]('orgx-peer')`,
  )
  const operator = action => world.dsh.setRows([...row(), plugin, { id: 'pauser', config: { action } }])
  const latest = () => world.gateway.heartbeats.at(-1).metadata

  await operator('pause')

  await until('a heartbeat that is online and not ready', () => latest().transport_online && !latest().dispatch_ready)
  expect(latest().auth_status).toBe('authenticated')
  await operator('resume')
  await until('a heartbeat that is ready', () => latest().dispatch_ready)
})

it.for([400, 403])("outlasts a proxy's page with %i", async status => {
  const { dsh, gateway } = world
  const fromLine = dsh.process.lines.length

  gateway.refuse({ status, route: 'POST /api/v1/gateway/heartbeat', body: '<html>Just a moment</html>', times: 1 })

  expect(await dsh.waitForLine(`HTTP ${status}`, fromLine)).toContain('orgx-peer is retrying')
  await dsh.waitForLink('orgx-peer')
})

it("probes the base URL that DSH's settings give the provider", async () => {
  await using other = await ScriptedModel.start()
  other.balance.isAvailable = false
  const settings = join(world.dsh.home.path, 'settings.yaml')

  writeFileSync(settings, `llm-deepseek:\n  baseURL: ${other.env.DEEPSEEK_BASE_URL}\n`)

  await until('a probe of the other provider', () => other.balance.checks > 0)
  expect(
    await until('a heartbeat that is not ready', () => world.gateway.heartbeats.at(-1).subscription_active === false),
  ).toBe(true)
  writeFileSync(settings, '{}\n')
  await world.dsh.waitForLink('orgx-peer')
})

it('sends the key nowhere for another provider, and is ready once the check is turned off', async () => {
  await world.dsh.setRows(row({ provider: 'elsewhere' }))
  await reports('provider_probe_unavailable')
  const { checks } = world.dsh.model.balance

  await world.dsh.setRows(row({ provider: 'elsewhere', checkBalance: 'False' }))

  await world.dsh.waitForLink('orgx-peer')
  expect(world.dsh.model.balance.checks).toBe(checks)
})

it('works on, and says so, when the licence heartbeat fails', async () => {
  const lift = world.gateway.refuse({ status: 500, route: 'POST /api/v1/licenses/heartbeat' })
  await world.dsh.setRows(row())

  expect(await world.dsh.waitForLine('is ready: the licence heartbeat failed')).toContain('HTTP 500')
  lift()
})

it.for([1000, 4000, 4001, 4003, 4401, 4403])('shows close code %i as failed, and goes offline', async code => {
  const { dsh, gateway } = world
  await dsh.waitForLink('orgx-peer')

  gateway.socket.close(code)

  expect(await dsh.waitForLink('orgx-peer', 'failed')).toContain(`code ${code}`)
  expect(gateway.heartbeats.at(-1).metadata).toMatchObject({ transport_online: false, dispatch_ready: false })
  await dsh.setRows(row({ maxRunMs: code * 1000 }))
})

it.for([
  [
    { status: 409, route: 'GET /api/v1/gateway/stream', body: { error: 'runner-instance-id-required' } },
    /managed runners/,
  ],
  [{ status: 402, route: 'POST /api/v1/gateway/heartbeat' }, /licence/],
])('shows %j as failed', async ([refusal, remedy]) => {
  const { dsh, gateway } = world
  await dsh.waitForLink('orgx-peer')
  const lift = gateway.refuse(refusal)

  gateway.socket.close(1012)

  expect(await dsh.waitForLink('orgx-peer', 'failed')).toMatch(remedy)
  lift()
  await dsh.setRows(row({ maxRunMs: refusal.status * 1000 }))
})

it('closes the socket and says offline when DSH stops', async () => {
  await world.dsh.waitForLink('orgx-peer')
  const closed = once(world.gateway.socket, 'close')

  await world.dsh.stop()

  expect((await closed).map(String)).toEqual(['1000', 'client closing'])
  expect(world.gateway.heartbeats.at(-1).metadata).toMatchObject({ transport_online: false, dispatch_ready: false })
})
