import { globSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import {
  calls,
  Dsh,
  DSH_ENTRY,
  OrgxMcpServer,
  reportsToolResult,
  REPOSITORY_ROOT,
  runs,
  says,
} from '@workhitch/dsh-testkit'
import { Chromium } from '@workhitch/dsh-testkit/browser'
import { expect, it } from 'vitest'
import { openPanel, openWebUi } from '../../console/tests/web-ui.ts'
import { NETWORKS, startNetwork } from './networks.ts'
import { packedRelease, run, scratchFolder } from './workspace.ts'

/** The git install builds the bundle, which takes minutes on a loaded machine. */
const BUILD_TIMEOUT_MS = 300_000

const { tarball } = packedRelease()
const repository = scratchFolder()
/** No hook, signing or repository of the caller's. */
const plainGit = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }

/** The main job: a person's request runs a command in the working directory, and its output comes back. */
async function expectWork(dsh, { id, ask }) {
  await dsh.waitForLink(id)
  const job = dsh.model.script(runs(`echo $((6 * 7)) | tee ${id}.txt`), reportsToolResult())

  expect(await ask(job.prompt)).toContain('42')
  expect(readFileSync(join(dsh.workspace, `${id}.txt`), 'utf8')).toBe('42\n')
}

/** A second copy of one of DSH's packages would break every tool call, and a link to the checkout would prove nothing. */
function expectOnlyInstalled(dsh, names) {
  const modules = join(dsh.home.profileDir, 'node_modules')
  const installed = globSync(['*/package.json', '@*/*/package.json', '**/node_modules'], { cwd: modules })
  expect(installed.sort()).toEqual(names.map(name => `@workhitch/${name}/package.json`).sort())
  for (const manifest of installed) expect(realpathSync(join(modules, manifest))).toContain(dsh.home.root)
}

it.for(NETWORKS)('works on $id with only its own tarballs', async network => {
  await using remote = await startNetwork(network)
  await using dsh = await Dsh.start({ tarballs: network.folders.map(tarball), env: remote.env })

  await expectWork(dsh, remote)
  expectOnlyInstalled(
    dsh,
    network.folders.map(folder => `dsh-${folder}`),
  )
})

it("gives a one-shot run OrgX's tools from one tarball, without the core", async () => {
  await using server = await OrgxMcpServer.start()
  await using dsh = await Dsh.create({ profile: 'headless', tarballs: [tarball('orgx-mcp')], env: server.env() })
  const job = dsh.model.script(calls('mcp__orgx__orgx_search', { query: 'the plan' }), says('Found.'))

  const exit = await dsh.run(['--profile', 'headless', job.prompt])

  expect(exit).toMatchObject({ code: 0, stdout: expect.stringContaining('Found.') })
  expect(server.toolCalls).toMatchObject([{ name: 'orgx_search' }])
  expectOnlyInstalled(dsh, ['dsh-orgx-mcp'])
})

it("works on every network at once from the meta-bundle's tarball, and shows them in the panel", async () => {
  await using servers = new AsyncDisposableStack()
  const remotes = await Promise.all(NETWORKS.map(async network => servers.use(await startNetwork(network))))
  const added = NETWORKS.flatMap(network => network.besideBundle ?? [])
  const env = Object.assign({}, ...remotes.map(remote => remote.env))
  await using dsh = await Dsh.start({ profile: 'web', tarballs: ['bundle', ...added].map(tarball), env })

  for (const remote of remotes) await expectWork(dsh, remote)

  expectOnlyInstalled(dsh, ['dsh', ...added.map(folder => `dsh-${folder}`)])
  await using browser = await Chromium.start()
  const panel = await openPanel(await openWebUi(browser, dsh))
  for (const { id } of remotes) await panel.getByText(`${id} · Completed`).waitFor()
  expect(browser.problems).toEqual([])
})

it('boots in silence, stores nothing and loads no metrics library while nothing is configured', async () => {
  await using dsh = await Dsh.create({ tarballs: [tarball('bundle')] })
  const coverage = join(dsh.home.root, 'coverage')
  await dsh.start({ env: { NODE_V8_COVERAGE: coverage } })

  expect(await dsh.stop()).toMatchObject({ code: 0, stderr: '' })
  expect(readdirSync(dsh.home.path)).not.toContain('workhitch')
  const scripts = globSync(join(coverage, '*.json')).flatMap(path => JSON.parse(readFileSync(path, 'utf8')).result)
  const loaded = scripts.filter(({ url }) => url.includes('/@workhitch/dsh/'))
  const code = loaded.map(({ url }) => readFileSync(new URL(url), 'utf8')).join('')
  expect(code).toContain('workhitch-console')
  expect(code.match(/node_modules\/(prom-client|zod|ws|@modelcontextprotocol)\//g)).toBeNull()
})

it('builds itself from a git URL in one command, and works', { timeout: BUILD_TIMEOUT_MS }, async () => {
  // The files as they are now, committed or not. The checkout's .gitignore keeps built ones out.
  const git = (...args) =>
    run('git', [`--git-dir=${join(repository, '.git')}`, ...args], { cwd: REPOSITORY_ROOT, env: plainGit })
  await run('git', ['init', repository], { env: plainGit })
  await git('add', '--all')
  await git('-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--message=Snapshot')
  expect((await git('ls-files', '*/dist/*')).stdout).toBe('')
  await using remote = await startNetwork(NETWORKS[0])
  await using dsh = await Dsh.create()
  const url = `git+${pathToFileURL(repository).href}`

  // The build installs its tools, so pnpm keeps the caller's registry, store and settings.
  const add = ['add', `--allow-build=@workhitch/dsh@${url}`, `${url}#path:packages/bundle`]
  await run(process.execPath, [DSH_ENTRY, 'plugin', '--profile', 'base', ...add], {
    cwd: dsh.workspace,
    env: { ...process.env, DSH_HOME: dsh.home.path, DSH_TELEMETRY_DISABLED: '1', pnpm_config_prefer_offline: 'true' },
  })
  await dsh.start({ env: remote.env })

  await expectWork(dsh, remote)
  expectOnlyInstalled(dsh, ['dsh'])
})
