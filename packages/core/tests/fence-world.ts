// A worker with canaries in every place that the fence hides, on the confinement that a test asks for.
import { execSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { until } from '@workhitch/dsh-testkit'
import { startWorld } from './world.ts'

const UNPACKED_BUBBLEWRAP = join(import.meta.dirname, '../../../.cache/bubblewrap/usr/bin/bwrap')

/** `.ci/run` unpacks one. */
export const bubblewrap = existsSync(UNPACKED_BUBBLEWRAP)
  ? UNPACKED_BUBBLEWRAP
  : execSync('command -v bwrap || true', { encoding: 'utf8' }).trim()

/** The programs that must fail for DSH and the fence to settle on each mechanism. */
const UNAVAILABLE = { bubblewrap: [], 'landlock-with-namespaces': ['bwrap'], landlock: ['bwrap', 'unshare'] }

export function plant(path, text, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, `${text}\n`, { mode })
  return path
}

export const canariesIn = (...texts) => [...new Set(texts.join('\n').match(/canary-[a-z-]+/g))].sort()

/** `alpha` works in a project folder; `wide` in a folder that holds the DSH home and the `.env` that DSH loaded. */
export async function startFencedWorld(mechanism, { fence = {}, env = {}, ...options } = {}) {
  await using starting = new AsyncDisposableStack()
  // Outside /tmp, which is hidden as a whole, as a real user's home is.
  const userHome = mkdtempSync('/var/tmp/workhitch-user-')
  starting.defer(() => rmSync(userHome, { recursive: true, force: true }))
  const tools = join(userHome, 'tools')
  mkdirSync(tools)
  for (const name of UNAVAILABLE[mechanism]) plant(join(tools, name), '#!/bin/sh\nexit 1', 0o755)
  if (mechanism === 'bubblewrap') symlinkSync(bubblewrap, join(tools, 'bwrap'))
  const PATH = [tools, dirname(process.execPath), process.env.PATH].join(delimiter)
  const world = await startWorld({
    networks: { alpha: {}, wide: {} },
    ready: false,
    env: { PATH, HOME: userHome, DATABASE_URL: 'canary-environment', ...env },
    ...options,
  })
  const { dsh, model } = starting.use(world)
  const project = join(dsh.workspace, 'project')
  mkdirSync(project)
  const secrets = [
    plant(join(dsh.home.path, '.credentials.yaml'), 'PLANTED: canary-credentials', 0o600),
    plant(join(dsh.workspace, '.env'), 'PLANTED=canary-dotenv'),
    plant(join(userHome, '.ssh/id'), 'canary-ssh'),
    plant(join(userHome, '.netrc'), 'canary-netrc'),
    plant(join(userHome, '.config/gh/hosts.yml'), 'canary-gh'),
    plant(join(userHome, 'dotfiles/aws/credentials'), 'canary-linked-folder'),
    plant(join(userHome, 'dotfiles/key'), 'canary-linked-file'),
  ]
  symlinkSync('dotfiles/aws', join(userHome, '.aws'))
  symlinkSync('../dotfiles/key', join(userHome, '.ssh/linked'))
  plant(join(userHome, '.config/git/config'), '[user]\nname = Pat Example\nemail = pat@example.test')

  const configure = (fenceConfig, alpha = {}) =>
    world.configure({
      core: { fence: fenceConfig },
      networks: { alpha: { cwd: project, ...alpha }, wide: { cwd: dsh.home.root } },
    })
  await configure(fence)
  await dsh.start()
  await Promise.all([dsh.waitForLink('alpha'), dsh.waitForLink('wide')])
  const resources = starting.move()
  return {
    ...world,
    userHome,
    project,
    secrets,
    /** Resolves once alpha has started anew. */
    async reconfigure(fenceConfig, alpha) {
      const { starts } = world.alpha
      await configure(fenceConfig, alpha)
      await until('alpha to start anew', () => world.alpha.starts > starts)
      await world.alpha.call('liveSessions')
    },
    /** Runs the steps as one run, and returns its tool results as the model saw them. */
    resultsOf: async (remote, steps, request) => {
      const script = model.script(...steps)
      await remote.answer(script.prompt, request)
      return script.requests.at(-1).toolResults
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  }
}
