// The commands, installed from tarballs and started as a user starts them.
import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import {
  Dsh,
  DSH_ENTRY,
  NodeProcess,
  OrgxGateway,
  OrgxMcpServer,
  pathWithDsh,
  REPOSITORY_ROOT,
  says,
  signInToOrgx,
} from '@workhitch/dsh-testkit'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import manifest from '../package.json' with { type: 'json' }

const EXEC = ['plugin', '--profile', 'headless', 'exec']
const PEER = [...EXEC, 'orgx-deepseek-harness-peer']
const RECEIPTS = [...EXEC, 'orgx-deepseek-harness-receipts']
const release = mkdtempSync(join(tmpdir(), 'workhitch-release-'))

beforeAll(() => promisify(execFile)(process.execPath, [join(REPOSITORY_ROOT, 'scripts/tarballs.ts'), release]))
afterAll(() => rmSync(release, { recursive: true }))

describe.for([
  { what: 'the meta-bundle', suffixes: [''] },
  { what: 'single plugins', suffixes: ['-core', '-orgx-mcp', '-orgx-peer'] },
])('from $what', ({ suffixes }) => {
  let gateway, mcp, dsh, env

  beforeAll(async () => {
    const resources = new AsyncDisposableStack()
    const tarballs = suffixes.map(suffix => join(release, `workhitch-dsh${suffix}-${manifest.version}.tgz`))
    gateway = resources.use(await OrgxGateway.start())
    mcp = resources.use(await OrgxMcpServer.start())
    dsh = resources.use(await Dsh.create({ profile: 'headless', tarballs }))
    env = { ...gateway.env(), ORGX_MCP_URL: mcp.mcpUrl, ORGX_WORKSPACE_ROOT: dsh.workspace, PATH: pathWithDsh(dsh) }
    return () => resources.disposeAsync()
  })

  it("delivers the official peer's leftovers past a damaged one, and closes a lone reservation when asked", async () => {
    const folder = join(dsh.home.userHome, 'state/deepseek-harness/receipt-outbox')
    mkdirSync(folder, { recursive: true })
    const leave = (run_id, suffix, fields) => {
      const file = createHash('sha256').update(run_id).digest('hex') + suffix
      writeFileSync(join(folder, file), `${JSON.stringify({ schema_version: '1.0.0', run_id, ...fields })}\n`)
      return file
    }
    const times = {
      started_at: '2026-09-01T08:00:00.000Z',
      first_response_at: null,
      completed_at: '2026-09-01T08:03:10.000Z',
    }
    const source = { provider: 'other', source_sub_type: 'api_key', source_driver: 'deepseek_harness' }
    const receipt = {
      ...times,
      ...source,
      tokens_used: 0,
      cost_estimate_cents: 0,
      saved_estimate_cents: 0,
      outcome_kind: 'awaiting_review',
    }
    const [finished, late, crashed] = [gateway.addRun(), gateway.addRun(), gateway.addRun()]
    late.isClosed = true
    for (const run of [finished, late]) leave(run.id, '.json', { receipt })
    for (const run of [finished, crashed]) leave(run.id, '.reservation.json', { kind: 'task.reserved', ...times })
    const foreign = leave('of-another-workspace', '.json', { receipt })
    const damaged = `${'0'.repeat(64)}.json`
    writeFileSync(join(folder, damaged), '{"schema_')
    const launch = { env: { ...env, XDG_STATE_HOME: join(dsh.home.userHome, 'state') } }

    expect(await dsh.run(RECEIPTS, launch)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('2 delivered, 3 kept'),
    })
    expect([finished.events, crashed.events]).toEqual([[{ kind: 'receipt', ...receipt }], []])

    await dsh.run([...RECEIPTS, '--close-reservations'], launch)
    expect(crashed.receipts).toMatchObject([{ outcome_kind: 'blocked', started_at: times.started_at }])
    expect(readdirSync(folder).sort()).toEqual([damaged, foreign])
  })

  it('signs in, runs a peer with the chosen model and no telemetry, and exits 1 on a fatal close', async () => {
    expect(await signInToOrgx(dsh, mcp, [DSH_ENTRY, ...EXEC, 'orgx-deepseek-harness-login'])).toMatchObject({ code: 0 })
    const telemetry = {
      DSH_TELEMETRY_DISABLED: '',
      DSH_TELEMETRY_MODE: 'FULL',
      DSH_TELEMETRY_OTLP_URL: `${mcp.url}/logs`,
    }
    const all = {
      ...dsh.home.env,
      ...dsh.model.env,
      ...env,
      ...telemetry,
      ORGX_DEEPSEEK_HARNESS_MODEL: 'deepseek-v4-pro',
    }
    await using peer = new NodeProcess({ args: [DSH_ENTRY, ...PEER], cwd: dsh.workspace, env: all })
    expect(await peer.waitForLink('orgx-peer', 'ready')).toBe('workhitch: orgx-peer is ready')

    for (const answer of ['One.', 'Two.']) {
      const job = dsh.model.script(says(answer))
      const run = gateway.dispatch(job.prompt)
      await run.event('task.completed')
      expect([run.text, (await job.request()).model]).toEqual([answer, 'deepseek-v4-pro'])
    }
    gateway.socket.close(4403)

    expect(await peer.exited()).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/orgx-peer is failed: .*code 4403/),
    })
    expect(mcp.calls.map(call => call.route)).not.toContain('POST /logs')
  })

  if (suffixes.length > 1) return

  it.for([
    [{ ORGX_WORKSPACE_ROOT: ' ' }, 'Set ORGX_WORKSPACE_ROOT'],
    [
      { ORGX_API_KEY: '', ORGX_WORKSPACE_ID: '', ORGX_INSTALLATION_ID: '', ORGX_WORKSPACE_ROOT: '' },
      'cannot start: set ORGX_API_KEY',
    ],
    [{ ORGX_DEEPSEEK_HARNESS_BIN: '/nowhere/dsh' }, 'Could not start DSH: spawn /nowhere/dsh ENOENT'],
  ])('exits 1 with %j', async ([change, message]) => {
    const before = gateway.calls.length

    const { code, stderr } = await dsh.run(PEER, { env: { ...env, ...change } })

    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(message) })
    expect(gateway.calls).toHaveLength(before)
  })
})

it.for([
  { how: 'Ctrl+C', signal: 'SIGINT', toGroup: true },
  { how: 'a kill of the command alone', signal: 'SIGKILL', toGroup: false },
])('stops the peer in order after $how', async ({ signal, toGroup }) => {
  await using gateway = await OrgxGateway.start()
  await using mcp = await OrgxMcpServer.start()
  await using dsh = await Dsh.create({ profile: 'headless', packages: ['bundle'] })
  const variables = { ...gateway.env(), ...mcp.env(), ORGX_WORKSPACE_ROOT: dsh.workspace, PATH: pathWithDsh(dsh) }
  const command = join(REPOSITORY_ROOT, 'packages/bundle/dist/orgx-peer-command.js')
  await using peer = new NodeProcess({
    args: [command],
    cwd: dsh.workspace,
    env: { ...dsh.home.env, ...dsh.model.env, ...variables },
  })
  await peer.waitForLink('orgx-peer', 'ready')

  // DSH shares the command's stderr, so this also waits for DSH.
  const exited = peer.exited()
  process.kill(toGroup ? -Number(peer.pid) : peer.pid, signal)
  await exited

  expect(gateway.heartbeats.at(-1).metadata.transport_online).toBe(false)
})
