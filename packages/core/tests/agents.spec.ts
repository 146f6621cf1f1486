import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { asks, calls, hold, reportsToolResult, runs, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { startWorld } from './world.ts'

/** Keeps the agent of one session in the making for as long as a file exists. */
const SLOW_CREATION = `
import { existsSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
export const inject = ['sessionPersistence']
export function apply(ctx) {
  const persistence = ctx.sessionPersistence
  const { inspect } = persistence
  persistence.inspect = async id => {
    if (id === 'alpha-slow') writeFileSync('creating', '')
    while (id === 'alpha-slow' && !existsSync('go-on')) await sleep(10)
    return inspect.call(persistence, id)
  }
}`

describe.each(['base', 'web'])('agents under the %s profile', profile => {
  let world, alpha, model

  beforeAll(async () => {
    world = await startWorld({
      profile,
      core: { maxLiveAgents: 2 },
      plugins: { slow: SLOW_CREATION },
      env: { DSH_PERMISSION_MODE: 'danger-full-access' },
    })
    ;({ alpha, model } = world)
    return () => world[Symbol.asyncDispose]()
  })

  const isLive = async ({ sessionId }) => (await alpha.call('liveSessions')).includes(sessionId)
  const begin = async (text, request) => {
    const run = await alpha.submit(text, request)
    await alpha.ending(run)
    return run
  }
  const release = async run => {
    await alpha.call('release', run.conversation)
    await until('the agent to be released', async () => !(await isLive(run)))
  }

  it("has the host's model and tools, a title, and no title request", async () => {
    const job = model.script(runs('pwd'), reportsToolResult())
    const run = await alpha.submit(job.prompt, { title: 'Tidy\nthe shed' })
    expect((await alpha.ending(run)).text).toContain(world.dsh.workspace)
    expect(job.requests[0].model).toBe('deepseek-v4-flash')
    const titles = (await alpha.call('sessionEvents', run.sessionId)).filter(event => event.type === 'session/title')
    expect(titles.map(event => event.data.title)).toEqual(['Tidy the shed'])
    expect(model.requests.filter(request => request.purpose === 'title')).toEqual([])
  })

  it("is confined to the workspace although the host's default is full access", async () => {
    const ending = await alpha.answer(
      model.script(calls('write', { file_path: '/workhitch-outside.txt', content: 'x' }), reportsToolResult()).prompt,
    )
    expect(ending.text).toContain('workspace-write')
  })

  it('cancels a run whose agent is still being made, and gives that agent to the next', async () => {
    const cancelled = model.script(says('Never.'))
    const run = await alpha.submit(cancelled.prompt, { conversation: 'slow' })
    await until('the creation to begin', () => globSync(join(world.dsh.workspace, 'creating'))[0])
    await alpha.call('cancel', run.id)
    expect((await alpha.ending(run)).state).toBe('cancelled')

    const next = model.script(says('Only me.'))
    const nextRun = await alpha.submit(next.prompt, { conversation: 'slow' })
    writeFileSync(join(world.dsh.workspace, 'go-on'), '')
    expect((await alpha.ending(nextRun)).text).toBe('Only me.')
    expect(next.requests[0].body).not.toContain(cancelled.prompt)
  })

  it('releases idle agents past the bound, but none that owns a job or a subagent', async () => {
    const gate = hold()
    const withJob = await begin(
      model.script(runs('until [ -e job-over ]; do sleep 0.02; done', { run_in_background: true })).prompt,
    )
    const withChild = await begin(
      model.script(calls('subagent', { description: 'Help', prompt: model.script([gate, says('Done.')]).prompt }))
        .prompt,
    )
    await gate.reached()
    const idle = await begin('Hello')
    await until('the idle agent to be released', async () => !(await isLive(idle)))
    expect([await isLive(withJob), await isLive(withChild)]).toEqual([true, true])

    writeFileSync(join(world.dsh.workspace, 'job-over'), '')
    gate.release()
    await begin('One more')
    await begin('And another')
    await until('both to be released', async () => !(await isLive(withJob)) && !(await isLive(withChild)))
  })

  it('resumes with the recorded model, directory and history, while new conversations follow the row', async () => {
    const old = await begin('Remember the colour teal.')
    await release(old)
    const elsewhere = join(world.dsh.workspace, 'elsewhere')
    mkdirSync(elsewhere)
    await world.configure({ networks: { alpha: { model: ' deepseek-v4-pro ', cwd: `${elsewhere}/ ` } } })
    const [resumed, fresh] = [0, 1].map(() => model.script(runs('pwd'), reportsToolResult()))

    expect((await alpha.answer(resumed.prompt, { conversation: old.conversation })).text.trim()).toBe(
      world.dsh.workspace,
    )
    expect((await alpha.answer(fresh.prompt)).text.trim()).toBe(elsewhere)
    expect([resumed.requests[0].model, fresh.requests[0].model]).toEqual(['deepseek-v4-flash', 'deepseek-v4-pro'])
    expect(resumed.requests[0].body).toContain('the colour teal')
    await world.configure({})
  })

  it('ends the run of a corrupt log with the remedy, and overwrites nothing', async () => {
    const run = await begin('Hello')
    await alpha.call('flush', run.sessionId)
    await release(run)
    const [log] = globSync(join(world.dsh.home.path, 'sessions/*', run.sessionId, 'session.*'))
    writeFileSync(log, 'not a log')
    const again = () => alpha.answer('Again', { conversation: run.conversation })

    expect((await again()).failure.message).toContain('move it away')
    expect(readFileSync(log, 'utf8')).toBe('not a log')
    rmSync(log)
    expect((await again()).state).toBe('completed')
  })

  describe.runIf(profile === 'web')('beside the Web UI', () => {
    it('files the session under its workspace, with the default preset', async () => {
      const run = await begin('Hello')
      const isFiled = ({ path, sessionIds }) => path === world.dsh.workspace && sessionIds.includes(run.sessionId)
      await until('the session to be filed', async () => (await alpha.call('workspaces')).some(isFiled))
      expect((await alpha.call('sessionHeader', run.sessionId)).agentPreset).toBe('standard')
    })

    /** Begins a conversation, and has the Web UI take its session over with a turn of these steps. */
    async function takeOver(...steps) {
      const run = await begin('Hello')
      await release(run)
      const local = model.script(...steps)
      const [origin] = await until('the address', () => world.dsh.process.stdout.match(/http:\/\/127\.0\.0\.1:\d+/))
      const payload = { sessionId: run.sessionId, mode: 'queue', content: [{ type: 'text', text: local.prompt }] }
      await fetch(`${origin}/api/session.prompt`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ type: 'client-request', rpcId: 'r1', method: 'session.prompt', payload }),
      })
      await local.request()
      return run
    }

    it('answers in a session that the Web UI holds', async () => {
      const run = await takeOver(says('Hello, operator.'))

      const remote = model.script(runs('echo borrowed'), reportsToolResult())
      expect((await alpha.answer(remote.prompt, { conversation: run.conversation })).text).toContain('borrowed')
      expect(remote.requests[0].body).toContain('Hello, operator.')
    })

    it('tells the agent at once that nobody can answer its question', async () => {
      const ending = await alpha.answer(model.script(asks({ id: 'q', question: 'Which?' }), reportsToolResult()).prompt)
      expect(ending.text).toContain('Nobody can be asked')
    })

    it('leaves no waiting message in such a session when the core unloads', async () => {
      const gate = hold()
      const { conversation } = await takeOver([gate, says('Hello, operator.')])
      const job = model.script(says('Once.'))
      const run = await alpha.submit(job.prompt, { conversation })
      await begin('Meanwhile')

      await world.configure({ core: {}, networks: { alpha: { permission: 'none' } } })
      await world.dsh.waitForLink('alpha', 'failed')
      gate.release()
      await world.configure({ core: {} })

      expect([(await alpha.ending(run)).text, job.starts]).toEqual(['Once.', 1])
    })
  })
})
