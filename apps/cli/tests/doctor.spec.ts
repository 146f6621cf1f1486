import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  AgentRqServer,
  BcnServer,
  Dsh,
  linkIntoProfile,
  localPackage,
  OrgxGateway,
  OrgxMcpServer,
  ScratchHome,
} from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { checkCordis } from '../src/doctor/tools.ts'
import { commandIn, failuresIn, writeBundle } from './command.ts'

const findingsOf = report => Object.fromEntries(report.findings.map(({ subject, ...finding }) => [subject, finding]))
const failed = (detail, remedy) => ({
  state: 'failed',
  detail: expect.stringMatching(detail),
  remedy: expect.stringMatching(remedy),
})

const PIGEON_GUIDE = `export const guides = [{
  plugin: 'pigeon', row: 'pigeon',
  examiner: async () => ({
    work: ({ config }) => ({ settings: config }),
    async check(exam) {
      exam.addSecret(exam.config.ring)
      await exam.check('loft', 'Open the loft', () => { throw new Error('nobody admits ' + exam.config.ring) })
    },
  }),
}]`
const PIGEON = `export const inject = ['workhitch']
export const Config = config => config
export function apply() { throw new Error('a check must not start the plugin') }`

it('signs in to OrgX, then passes a stopped worker without using a token or taking work', async () => {
  await using server = await BcnServer.start()
  await using workspace = await AgentRqServer.start()
  await using gateway = await OrgxGateway.start()
  await using mcp = await OrgxMcpServer.start()
  await using dsh = await Dsh.create({ packages: ['bundle'], rows: [{ id: 'orgx-mcp', config: { url: mcp.mcpUrl } }] })
  const env = {
    ...dsh.model.env,
    ...server.env(),
    ...workspace.env(),
    ...gateway.env(),
    ORGX_WORKSPACE_ROOT: dsh.workspace,
  }
  const workhitch = commandIn(dsh.home, { env })

  await using login = workhitch.start(['login', 'OrgX', '--no-open'], {}, true)
  await fetch(await login.waitForLine(`${mcp.url}/authorize?`))
  expect(await login.exited()).toMatchObject({ code: 0, stderr: expect.stringContaining('Signed in') })
  const credentials = dsh.home.readCredentials()

  const report = await workhitch.json(['doctor'])

  expect(report.findings.filter(({ state }) => state === 'failed' || state === 'warning')).toEqual([])
  expect(Object.keys(findingsOf(report))).toEqual(
    expect.arrayContaining([
      'Node',
      'pnpm',
      'DSH',
      'Cordis',
      'rows',
      'journal',
      'bcn directory',
      'fence',
      'model',
      'bcn-transport address',
      'bcn-transport credential',
      'agentrq workspace',
      'orgx-mcp server',
      'orgx-peer gateway',
    ]),
  )
  expect(findingsOf(report)['orgx-mcp server'].detail).toContain('accepts the token')
  expect([server.bots, gateway.sockets, gateway.heartbeats, dsh.model.requests]).toEqual([[], [], [], []])
  expect(workspace.calls.filter(call => call.route.startsWith('GET'))).toEqual([])
  expect(dsh.home.readCredentials()).toEqual(credentials)
  expect(existsSync(join(dsh.home.path, 'workhitch/base'))).toBe(false)
})

it('names every fault with its remedy, also those of a package that it has never heard of', async () => {
  await using server = await BcnServer.start()
  await using workspace = await AgentRqServer.start()
  await using gateway = await OrgxGateway.start()
  await using mcp = await OrgxMcpServer.start()
  await using dsh = await Dsh.create({ packages: ['bundle'] })
  const { home } = dsh
  const name = 'workhitch-pigeon'
  linkIntoProfile(home.profileDir, [
    localPackage(writeBundle(home, name, [{ id: 'pigeon', name }], { 'guide.js': PIGEON_GUIDE, 'index.js': PIGEON })),
  ])
  writeFileSync(
    home.patchPath,
    `- { id: pigeon, config: { cwd: '~', ring: !!js process.env.RING } }
- { id: bcn-transprot, config: {} }
- insert: [{ id: second, name: '@workhitch/dsh/bcn', config: { transport: none } }]`,
  )
  mkdirSync(join(home.path, 'workhitch/base'), { recursive: true })
  writeFileSync(join(home.path, 'workhitch/base/journal.db'), 'These are not the bytes of a database. '.repeat(50))
  const secrets = {
    ORGX_API_KEY: 'oxk_revoked_key',
    ORGX_MCP_ACCESS_TOKEN: 'expired-access-token',
    RING: 'the-secret-ring',
  }
  const env = {
    ...server.env('half-of-a-token'),
    BCN_ENDPOINT: `${server.url}/wrong`,
    ...gateway.env(),
    ...mcp.env(),
    AGENTRQ_WORKSPACE_MCP_URL: workspace.mcpUrl.replace(workspace.token, 'a-revoked-token'),
    ORGX_WORKSPACE_ROOT: dsh.workspace,
    ...secrets,
  }

  const ended = await commandIn(home, { env }).run(['doctor', '--json'])

  expect(ended.code).toBe(1)
  expect(findingsOf(JSON.parse(ended.stdout))).toMatchObject({
    rows: { state: 'warning', detail: expect.stringContaining('bcn-transprot') },
    journal: failed('cannot be used', 'restore it'),
    model: failed('DEEPSEEK_API_KEY is not set', 'workhitch setup'),
    'bcn-transport address': failed('HTTP 404', 'path prefix'),
    'bcn-transport credential': failed('not a whole', 'new onboarding token'),
    'second settings': failed('no transport row "none"', 'set transport'),
    'agentrq workspace': failed('401', 'copy the MCP URL'),
    'orgx-mcp server': failed('was refused', 'Replace it.* --profile base '),
    'orgx-peer gateway': failed('HTTP 401', 'ORGX_API_KEY'),
    'pigeon directory': failed("the user's home", 'project folder'),
    'pigeon loft': failed(/^nobody admits \[redacted\]$/, 'Open the loft'),
  })
  for (const secret of [...Object.values(secrets), 'half-of-a-token', 'a-revoked-token'])
    expect(ended.stdout + ended.stderr).not.toContain(secret)
})

it('finds a missing core, and a value that would stop DSH', async () => {
  const wrongCore = { insert: [{ id: 'core', name: '@workhitch/dsh/core', config: { maxRunningRuns: 'many' } }] }
  await using dsh = await Dsh.create({ packages: ['bundle'], rows: [{ id: 'workhitch', disabled: true }, wrongCore] })

  expect(findingsOf(await commandIn(dsh.home).json(['doctor']))).toMatchObject({
    'bcn settings': failed('needs the row "workhitch"', '--pick core'),
    'core settings': failed('maxRunningRuns', 'row "core"'),
  })
})

it('finds rows that clash or are not installed', async () => {
  const rows = [{ insert: [{ id: 'lost', name: '@workhitch/dsh-lost' }] }]
  await using dsh = await Dsh.create({ packages: ['bundle', 'core'], rows })

  expect(failuresIn(await commandIn(dsh.home).json(['doctor']))).toMatchObject([
    failed('"workhitch" is inserted by @workhitch/dsh/core and by @workhitch/dsh-core', 'Keep one'),
    failed('@workhitch/dsh-lost, which is not installed', 'Install it'),
  ])
})

it('names the line of a broken patch file, and quotes none of it', async () => {
  await using dsh = await Dsh.create({ packages: ['bundle'] })
  writeFileSync(
    dsh.home.patchPath,
    '- id: bcn\n  config:\n    url: https://x.test/?token=a-literal-token\n   cwd: /srv\n',
  )

  const { code, stdout } = await commandIn(dsh.home).run(['doctor'])

  expect([code, stdout.includes('a-literal-token')]).toEqual([1, false])
  expect(stdout).toMatch(/FAIL +profile .*cordis.patch.yml.*\(4:4\)/)
})

it('creates no profile', async () => {
  await using home = new ScratchHome()

  expect(failuresIn(await commandIn(home).json(['doctor', '--profile', 'web']))).toMatchObject([
    failed('no profile "web"', 'workhitch setup'),
  ])
  expect(readdirSync(home.path)).toEqual([])
})

it('knows the Cordis on which DSH 0.1 does not boot, and a second copy in the profile', async () => {
  await using home = new ScratchHome()
  const profile = { name: 'base', home: home.path, directory: home.profileDir }
  function install(root, name, version) {
    mkdirSync(join(root, 'node_modules/@deepseek-ai', name), { recursive: true })
    writeFileSync(join(root, 'node_modules/@deepseek-ai', name, 'package.json'), JSON.stringify({ version }))
  }

  install(join(home.path, 'profiles'), 'cordis-plugin-hmr', '1.0.19')
  expect(checkCordis(profile, '0.1.0-rc.8')).toMatchObject(
    failed('cordis-plugin-hmr 1.0.19', 'cordis-plugin-hmr 1.0.17'),
  )
  expect(checkCordis(profile, '0.2.1').state).toBe('ok')
  install(home.profileDir, 'cordis', '4.0.1')
  expect(checkCordis(profile, '0.2.1')).toMatchObject(failed('second copy', 'why @deepseek-ai/cordis'))
})
