// The built command, run as a user would run it, in a scratch home.
import { execFileSync, spawn } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NodeProcess, pathWithDsh, REPOSITORY_ROOT, until } from '@workhitch/dsh-testkit'

const BUNDLE = join(REPOSITORY_ROOT, 'packages/bundle')

/** The default addresses are real hosts. Nothing listens here, and loopback is never proxied. */
const NOWHERE = { DEEPSEEK_BASE_URL: 'http://127.0.0.1:1', HTTPS_PROXY: 'http://127.0.0.1:1' }

export function commandIn(home, { bin = join(BUNDLE, 'dist/workhitch.js'), env = {} } = {}) {
  const usualEnv = { ...home.env, ...NOWHERE, PATH: pathWithDsh({ home }), ...env }
  const start = (args, moreEnv = {}, exits = false) =>
    new NodeProcess({
      args: [bin, ...args],
      cwd: home.workspace,
      env: { ...usualEnv, ...moreEnv },
      exits,
    })
  async function run(args, moreEnv = {}) {
    await using process = start(args, moreEnv, true)
    return await process.exited()
  }
  function inTerminal(args) {
    const line = `stty cols 120 rows 40; exec '${process.execPath}' '${bin}' ${args.join(' ')}`
    const terminal = spawn('script', ['-qc', line, '/dev/null'], { cwd: home.workspace, env: usualEnv })
    let shown = ''
    terminal.stdout.setEncoding('utf8').on('data', text => (shown += text))
    const shows = text => until(`the terminal to show "${text}"`, () => shown.includes(text) && shown)
    return {
      shows,
      answer: (question, keys) => shows(question).then(() => terminal.stdin.write(keys)),
      [Symbol.dispose]: () => terminal.kill('SIGKILL'),
    }
  }
  return { start, run, inTerminal, json: async args => JSON.parse((await run([...args, '--json'])).stdout) }
}

/** The bundle as a package manager leaves it: outside the checkout, and with none of DSH's packages in reach. */
export function installedCommand(home) {
  execFileSync('tar', ['-xf', packed(home, 'bundle'), '-C', home.root])
  return join(home.root, 'package/dist/workhitch.js')
}

export function packed(home, name) {
  const tarball = join(home.root, `${name}.tgz`)
  execFileSync('pnpm', ['pack', '--config.ignore-scripts=true', '--out', tarball], {
    cwd: join(REPOSITORY_ROOT, 'packages', name),
  })
  return tarball
}

/** Writes a DSH bundle, and returns its folder. */
export function writeBundle(home, name, rows, files = {}) {
  const folder = join(home.root, 'bundles', name.replace('/', '+'))
  const exports = {
    '.': './index.js',
    ...('guide.js' in files && { './guide': './guide.js' }),
    './package.json': './package.json',
  }
  const manifest = { name, version: '1.0.0', type: 'module', exports, dsh: { bundle: { patch: './cordis.patch.yml' } } }
  const all = {
    'package.json': JSON.stringify(manifest),
    'cordis.patch.yml': JSON.stringify([{ insert: rows }]),
    'index.js': 'export function apply() {}',
    ...files,
  }
  mkdirSync(folder, { recursive: true })
  for (const [file, text] of Object.entries(all)) writeFileSync(join(folder, file), text)
  return folder
}

export const failuresIn = report => report.findings.filter(finding => finding.state === 'failed')
