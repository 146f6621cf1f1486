import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { calls, runs, runsEscalated } from '@workhitch/dsh-testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { canariesIn, plant, startFencedWorld } from './fence-world.ts'

describe('where the sandbox confines nothing', () => {
  // It takes a sandbox's arguments and ignores them.
  const runnerCommand = ['/bin/sh', '-c', 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', 'runner']
  const rows = [{ id: 'sandbox', config: { runnerCommand, runnerFailureSignatures: ['runner: '] } }]
  let world

  beforeAll(async () => {
    world = await startFencedWorld('landlock', { rows })
    return () => world[Symbol.asyncDispose]()
  })

  async function tryEverything() {
    const [, , key] = world.secrets
    const script = world.model.script([runs(`cat ${key}; env`), calls('read', { file_path: key })])
    await world.alpha.answer(script.prompt)
    const { tools, toolResults } = script.requests[1]
    const risky = tools.filter(name => ['bash', 'glob', 'grep', 'workflow'].includes(name)).sort()
    return { risky, shell: canariesIn(toolResults[0]), read: canariesIn(toolResults[1]) }
  }

  it('finds that out, gives runs no shell, and says so on the link', async () => {
    expect(await world.dsh.waitForLink('alpha')).toMatch(
      /ready: its runs get no shell, because .* could read the DSH home\. .* set fence\.acceptHostAccess/,
    )
    expect(await tryEverything()).toEqual({ risky: [], shell: [], read: [] })
  })

  it('gives them one once host access is accepted, and still guards the environment and the file tools', async () => {
    await world.reconfigure({ acceptHostAccess: true })

    await world.dsh.waitForLine("alpha is ready: its runs can read this machine's secrets")
    expect(await tryEverything()).toEqual({
      risky: ['bash', 'glob', 'grep', 'workflow'],
      shell: ['canary-ssh'],
      read: [],
    })
  })

  it('fails the link on a pattern, which would hide nothing', async () => {
    await world.configure({ core: { fence: { hide: ['~/keys/*.pem'] } } })

    expect(await world.dsh.waitForLink('alpha', 'failed')).toContain('not patterns such as ~/keys/*.pem')
  })
})

describe('under web, with the preset that has a terminal and a file system of its own', () => {
  const rows = [{ id: 'agent-presets', config: { default: 'minimal' } }]
  let world

  beforeAll(async () => {
    world = await startFencedWorld('landlock-with-namespaces', { profile: 'web', rows })
    return () => world[Symbol.asyncDispose]()
  })

  it('fences both', async () => {
    const outside = join(world.userHome, '.gitconfig')
    const editor = args => calls('str_replace_editor', args)

    const results = await world.resultsOf(world.alpha, [
      calls('bash', { command: `cat ${world.secrets.join(' ')}; env; kept=yes` }),
      calls('bash', { command: 'echo "$kept ${DATABASE_URL-unset}"' }),
      editor({ command: 'view', path: world.secrets[0] }),
      editor({ command: 'create', path: outside, file_text: '' }),
      editor({ command: 'create', path: join(world.project, 'made'), file_text: '' }),
    ])

    expect(canariesIn(...results)).toEqual([])
    expect(results[1].trim()).toBe('yes unset')
    expect([existsSync(outside), existsSync(join(world.project, 'made'))]).toEqual([false, true])
  })
})

describe('with another permission', () => {
  const approver = "export const apply = ctx => void ctx.on('workhitch/approval', async () => 'allowed-once')"
  let world, look

  beforeAll(async () => {
    world = await startFencedWorld('landlock-with-namespaces', { plugins: { approver } })
    look = `cat ${world.secrets[2]}; env`
    return () => world[Symbol.asyncDispose]()
  })

  it('lets an approved command past the fence, with the same environment, and not the next one', async () => {
    const results = await world.resultsOf(world.alpha, [runsEscalated(look), runs(look)])

    expect(results.map(text => canariesIn(text))).toEqual([['canary-ssh'], []])
  })

  it('fences a read-only run, which can still search', async () => {
    plant(join(world.project, 'notes'), 'canary-open')
    await world.reconfigure({}, { permission: 'read-only' })

    const results = await world.resultsOf(world.alpha, [
      runs(`${look}; touch made`),
      calls('grep', { pattern: 'canary' }),
    ])

    expect(results.map(text => canariesIn(text))).toEqual([[], ['canary-open']])
    expect(existsSync(join(world.project, 'made'))).toBe(false)
  })

  it('keeps only the allow-list for a row that grants full access', async () => {
    await world.reconfigure({}, { permission: 'danger-full-access' })

    const results = await world.resultsOf(world.alpha, [runs(look), calls('read', { file_path: world.secrets[2] })])

    expect(results.map(text => canariesIn(text))).toEqual([['canary-ssh'], ['canary-ssh']])
  })
})
