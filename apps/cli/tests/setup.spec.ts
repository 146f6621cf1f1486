import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import {
  AgentRqServer,
  BcnServer,
  DSH_ENTRY,
  linkIntoProfile,
  OrgxGateway,
  OrgxMcpServer,
  pathWithDsh,
  reportsToolResult,
  runs,
  ScratchHome,
  ScriptedModel,
  until,
} from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { parse } from 'yaml'
import { commandIn, installedCommand, packed, writeBundle } from './command.ts'

const ARROW_DOWN = '\u001b[B'
const OFFICIAL_AGENTRQ = '@agentrq/dsh-plugin-agentrq'
const OFFICIAL_BCN = '@avernet-plugin/deepseek-harness-channel-bcn'

let shared, bin, model

beforeAll(async () => {
  shared = new ScratchHome()
  bin = installedCommand(shared)
  model = await ScriptedModel.start()
  return () => Promise.all([shared, model].map(resource => resource[Symbol.asyncDispose]()))
})

const read = path => readFileSync(path, 'utf8')
const dshPlugin = (home, profile, ...args) =>
  execFileSync(process.execPath, [DSH_ENTRY, 'plugin', '--profile', profile, ...args], { env: home.env, stdio: 'pipe' })

/** Puts a `dsh` first on the path that notes the arguments and the environment of each call. */
function watchDsh(home, before = '') {
  const [folder, calls] = [join(home.root, 'bin'), join(home.root, 'calls')]
  mkdirSync(folder)
  const script = `#!/bin/sh\necho "$* | $(env | tr '\\n' ' ')" >> ${calls}\n${before}\nexec ${process.execPath} ${DSH_ENTRY} "$@"\n`
  writeFileSync(join(folder, 'dsh'), script, { mode: 0o755 })
  return { env: { PATH: [folder, pathWithDsh({ home })].join(delimiter) }, calls: () => read(calls).trim().split('\n') }
}

it("takes the official installer's flags from nothing to a Bot under web, and only that process gets the token", async () => {
  await using home = new ScratchHome('web')
  await using server = await BcnServer.start()
  await using workspace = await AgentRqServer.start()
  const [token, dsh] = [server.tokens.legacy(), watchDsh(home)]
  const workhitch = commandIn(home, { bin, env: dsh.env })
  const flags = [
    '--endpoint',
    ` ${server.url}/ `,
    '--profile',
    'web',
    '--bot-name',
    '007',
    '--set',
    'bcn.allowFrom=[human_ada]',
  ]

  await using worker = workhitch.start(['setup', ...flags, '--', '--no-open', '--port', '0'], {
    ...model.env,
    ...workspace.env(),
    BCN_ONBOARDING_TOKEN: token,
  })
  await Promise.all([worker.waitForLink('bcn'), worker.waitForLink('agentrq')])
  const run = await server.send(model.script(runs('pwd'), reportsToolResult()).prompt)
  await run.ended()

  expect(run.reply.trim()).toBe(home.workspace)
  expect(server.bots).toMatchObject([{ name: '007', descriptor: { skills: ['chat'] } }])
  expect(dsh.calls().filter(call => call.includes(token))).toEqual([dsh.calls().at(-1)])
  expect(dsh.calls().filter(call => call.split(' | ')[0].includes(model.apiKey))).toEqual([])
  expect(home.readCredentials()).toMatchObject({
    DEEPSEEK_API_KEY: model.apiKey,
    AGENTRQ_WORKSPACE_MCP_URL_WEB: workspace.mcpUrl,
  })
  for (const place of [worker.stdout, worker.stderr, read(home.patchPath)]) {
    expect([token, model.apiKey, workspace.token].filter(secret => place.includes(secret))).toEqual([])
  }
  expect(JSON.stringify(home.readCredentials())).not.toContain(token)
  expect(parse(read(home.patchPath))).toContainEqual({ id: 'bcn', config: { allowFrom: ['human_ada'] } })

  // From here on the command is the one that setup has installed, and it finds its profile by itself.
  const installed = commandIn(home, { bin: DSH_ENTRY, env: { DEEPSEEK_BASE_URL: model.env.DEEPSEEK_BASE_URL } })
  const connection = server.bot.connection
  const report = await installed.json(['plugin', '--profile', 'web', 'exec', 'workhitch', 'doctor'])
  expect(report).toMatchObject({ profile: 'web', isHealthy: true })
  expect(report.findings).toContainEqual(expect.objectContaining({ subject: 'bcn link', state: 'ok' }))
  expect(server.bot.connection).toBe(connection)
  expect(server.connections.filter(other => other !== connection).flatMap(other => other.frames)).toEqual([])

  // A stored secret is taken up while the worker runs.
  const linesSoFar = worker.lines.length
  workspace.replaceToken()
  home.writeCredentials({ AGENTRQ_WORKSPACE_MCP_URL_WEB: workspace.mcpUrl })
  await worker.waitForLine('agentrq is ready', linesSoFar)

  const [drained, stopped] = await Promise.all([
    installed.run(['plugin', '--profile', 'web', 'exec', 'workhitch', 'drain']),
    worker.exited(),
  ])
  expect([drained.code, stopped.code, readdirSync(join(home.path, 'profiles'))]).toEqual([
    0,
    0,
    ['node_modules', 'web'],
  ])
})

it('switches a profile over from the official plugins, and stays the same Bot', async () => {
  await using home = new ScratchHome('headless')
  await using server = await BcnServer.start()
  await using workspace = await AgentRqServer.start()
  await using gateway = await OrgxGateway.start()
  await using mcp = await OrgxMcpServer.start()
  const officials = [
    writeBundle(home, OFFICIAL_AGENTRQ, [{ id: 'agentrq', name: OFFICIAL_AGENTRQ }]),
    writeBundle(home, OFFICIAL_BCN, [{ id: 'deepseek-harness-channel-bcn', name: OFFICIAL_BCN }]),
    writeBundle(home, '@useorgx/deepseek-harness-plugin', [{ id: 'mcp-orgx', name: '@deepseek-ai/dsh-mcp-client' }]),
  ]
  dshPlugin(home, 'headless', 'add', ...officials)
  const patch = `\ufeff# Mine.
- id: deepseek-harness-channel-bcn
  name: '${OFFICIAL_BCN}'
  config:
    enabled: true
    endpoint: !!js process.env.MY_SERVER # Not in the file.
    botSessionRef: MY_BOT
- id: agentrq
  name: '${OFFICIAL_AGENTRQ}'
  config:
    url: "${workspace.mcpUrl}"
- id: mcp-orgx
  config: { serverName: orgx, transport: streamable-http, url: '${mcp.mcpUrl}' }
`.replaceAll('\n', '\r\n')
  writeFileSync(home.patchPath, patch)
  const bot = server.addBot()
  home.writeCredentials({ MY_BOT: bot.storedSession(server.url), DEEPSEEK_API_KEY: 'sk-of-another-profile' })
  const env = {
    ...model.env,
    ...gateway.env(),
    ORGX_WORKSPACE_ROOT: home.workspace,
    ORGX_MCP_ACCESS_TOKEN: mcp.oauth.issue(),
    MY_SERVER: server.url,
  }
  const workhitch = commandIn(home, { bin, env })

  expect(await workhitch.run(['setup'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--profile headless to switch'),
  })
  await using worker = workhitch.start(['setup', '--profile', 'headless'])
  await Promise.all(['bcn', 'agentrq', 'orgx-mcp', 'orgx-peer'].map(link => worker.waitForLink(link)))

  expect(server.bots).toEqual([bot])
  expect(await (await server.send('Hello')).ended()).toMatchObject({ state: 'final' })
  expect(read(join(home.profileDir, 'package.json'))).not.toMatch(/avernet|agentrq|useorgx/)
  expect(read(home.patchPath)).toMatch(
    /^# Mine\.\r\n- id: bcn-transport\r\n[^]*!!js process.env.MY_SERVER # Not in the file\.\r\n/,
  )
  expect(read(join(home.profileDir, 'cordis.patch.before-workhitch.yml'))).toBe(patch.slice(1))
  expect(home.readCredentials()).toMatchObject({ ORGX_API_KEY: gateway.key, DEEPSEEK_API_KEY: 'sk-of-another-profile' })
  expect(worker.stderr).toMatch(/no meaning there: serverName, transport[^]*already holds another DEEPSEEK_API_KEY/)
  expect(gateway.violations).toEqual([])
})

it('installs single plugins without starting, over a patch file of only comments', async () => {
  await using home = new ScratchHome('workhitch')
  await using server = await BcnServer.start()
  linkIntoProfile(home.profileDir, [])
  writeFileSync(home.patchPath, '# Nothing yet.\n', { mode: 0o640 })
  home.writeCredentials({ DEEPSEEK_API_KEY: model.apiKey })
  const packages = ['core', 'bcn-transport', 'bcn'].flatMap(name => ['--package', packed(home, name)])
  const env = { ...server.env(), DEEPSEEK_BASE_URL: model.env.DEEPSEEK_BASE_URL }

  const ended = await commandIn(home, { bin, env }).run(['setup', ...packages, '--no-start'])

  expect(ended).toMatchObject({ code: 0, stderr: expect.stringContaining('BCN_ONBOARDING_TOKEN is not stored') })
  expect(ended.stdout).toMatch(/rows +(?=.*workhitch)(?=.*bcn-transport)(?!.*orgx)/)
  expect(server.bots).toEqual([])
  expect(read(home.patchPath)).toContain('# Nothing yet.')
  expect(statSync(home.patchPath).mode & 0o777).toBe(0o640)
})

it('leaves nothing behind, and uses no token, when a check fails', async () => {
  await using home = new ScratchHome('workhitch')
  await using server = await BcnServer.start()
  const env = { ...server.env(server.tokens.legacy({ exp: 1 })), ...model.env }

  const ended = await commandIn(home, { bin, env }).run(['setup'])

  expect(ended).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAIL +bcn-transport credential .*expired.*\n +→ Get a new/),
  })
  expect([existsSync(home.profileDir), server.bots, home.readCredentials()]).toEqual([false, [], {}])
})

it('puts every file and package back when DSH refuses the result', async () => {
  await using home = new ScratchHome('web')
  dshPlugin(
    home,
    'web',
    'add',
    writeBundle(home, OFFICIAL_BCN, [{ id: 'deepseek-harness-channel-bcn', name: OFFICIAL_BCN }]),
  )
  writeFileSync(home.patchPath, '\ufeff- id:   deepseek-harness-channel-bcn\r\n  config: {enabled: true}')
  const files = () =>
    ['package.json', 'pnpm-lock.yaml', 'cordis.patch.yml'].map(name => read(join(home.profileDir, name)))
  const before = files()
  const { env } = watchDsh(home, 'case "$*" in *--dump-config) echo "Error: dsh: no such layer" >&2; exit 1;; esac')

  const ended = await commandIn(home, { bin, env }).run([
    'setup',
    '--profile',
    'web',
    '--endpoint',
    'http://127.0.0.1:1',
  ])

  expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/as it was before[^]*no such layer/) })
  expect(files()).toEqual(before)
  expect([OFFICIAL_BCN, '@workhitch/dsh'].map(name => existsSync(join(home.profileDir, 'node_modules', name)))).toEqual(
    [true, false],
  )
})

it('asks in a terminal for all that it needs, and shows no secret', async () => {
  await using home = new ScratchHome('workhitch')
  await using server = await AgentRqServer.start()
  const env = { DEEPSEEK_BASE_URL: model.env.DEEPSEEK_BASE_URL }
  using terminal = commandIn(home, { bin, env }).inTerminal(['setup', '--no-start'])

  await terminal.answer('Which networks', `${ARROW_DOWN} \r`)
  await terminal.answer("workspace's MCP URL", `${server.mcpUrl}\r`)
  await terminal.answer('The folder in which', '\r')
  await terminal.answer('The DeepSeek API key', `${model.apiKey}\r`)

  const shown = await terminal.shows('is set up')
  expect([server.token, model.apiKey].filter(secret => shown.includes(secret))).toEqual([])
  expect(home.readCredentials()).toEqual({
    AGENTRQ_WORKSPACE_MCP_URL_WORKHITCH: server.mcpUrl,
    DEEPSEEK_API_KEY: model.apiKey,
  })
  expect(parse(read(home.patchPath))).toContainEqual({ id: 'workhitch', config: { cwd: home.workspace } })
})

it('takes everything back when its terminal closes', async () => {
  await using home = new ScratchHome('workhitch')
  {
    using terminal = commandIn(home, { bin }).inTerminal(['setup'])
    await terminal.shows('Which networks')
    expect(existsSync(home.profileDir)).toBe(true)
  }

  await until('the profile to go', () => !existsSync(home.profileDir))
})

it("says so when the home's patch file would hide the new settings", async () => {
  await using home = new ScratchHome('workhitch')
  writeFileSync(join(home.path, 'cordis.patch.yml'), '- { id: bcn-transport, config: { enabled: false } }')

  const ended = await commandIn(home, { bin }).run(['setup', '--endpoint', 'http://127.0.0.1:1'])

  expect(ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`from ${join(home.path, 'cordis.patch.yml')}`),
  })
})

it.for(['cordis.patch.yml', 'package.json', '.'])('writes through no symbolic link at %s', async name => {
  await using home = new ScratchHome('workhitch')
  const [link, target] = [join(home.profileDir, name), join(home.root, 'elsewhere')]
  mkdirSync(join(link, '..'), { recursive: true })
  symlinkSync(target, link)

  const ended = await commandIn(home, { bin }).run(['setup', '--endpoint', 'http://127.0.0.1:1'])

  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining(`${link} is a symbolic link`) })
  expect(existsSync(target)).toBe(false)
})

it.for([
  { args: ['--endpoint', ' '], code: 2, says: '--endpoint is empty' },
  { args: ['--cwd', 'missing'], code: 2, says: '--cwd is not an existing folder' },
  { args: ['--profile', 'My Bot'], code: 2, says: 'no profile name' },
  { args: ['--set', 'maxRunningRuns=2'], code: 2, says: 'workhitch.maxRunningRuns=4' },
  { args: [], env: { PATH: '/nowhere' }, code: 1, says: 'npm install --global @deepseek-ai/dsh' },
])('stops before any change: $says', async ({ args, env, code, says }) => {
  await using home = new ScratchHome('workhitch')

  expect(await commandIn(home, { bin, env }).run(['setup', ...args])).toMatchObject({
    code,
    stderr: expect.stringContaining(says),
  })
  expect(readdirSync(home.path)).toEqual([])
})

it('turns an old Node away in plain words', async () => {
  const pretend = "--import=data:text/javascript,Object.defineProperty(process.versions,'node',{value:'20.20.2'})"

  const ended = await commandIn(shared, { bin }).run(['status'], { NODE_OPTIONS: pretend })

  expect(ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^workhitch: .*Node 22.19 or 24.*20.20.2.*\n$/),
  })
})
