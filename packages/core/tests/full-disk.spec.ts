// A limit on the size of DSH's files stands in for a full disk: every write fails, those of DSH's own sessions too.
import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { hold, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from './world.ts'

const REMEDY = 'Free disk space'
let world

beforeAll(async () => {
  world = await startWorld()
  return () => world[Symbol.asyncDispose]()
})

function fillDisk() {
  const limit = bytes => void execFileSync('prlimit', [`--pid=${world.dsh.process.pid}`, `--fsize=${bytes}:`])
  limit(0)
  return { [Symbol.dispose]: () => limit('unlimited') }
}

it('refuses new work with the cause, runs none of it, and takes it once there is room', async () => {
  const { alpha, dsh, model } = world
  const job = model.script(says('Taken.'))
  {
    using _full = fillDisk()
    await expect(alpha.submit(job.prompt, { id: 'refused' })).rejects.toThrow(/journal .* cannot be used/)
    expect(await dsh.waitForLine('could not accept a run of alpha')).toContain(REMEDY)
    expect(await alpha.call('findRun', 'refused')).toBeUndefined()
  }
  expect((await alpha.answer(job.prompt, { id: 'refused' })).text).toBe('Taken.')
  expect(job.starts).toBe(1)
})

it('is not healthy while nothing can be stored, and is again as soon as there is room', async () => {
  const { alpha } = world
  {
    using _full = fillDisk()
    await expect(alpha.submit('Hello')).rejects.toThrow(/journal/)
    const { isHealthy, networks } = await alpha.call('operator', 'status')
    expect(isHealthy).toBe(false)
    expect(networks[0].link).toMatchObject({ state: 'failed', remedy: expect.stringContaining(REMEDY) })
  }
  expect((await alpha.call('operator', 'status')).isHealthy).toBe(true)
})

it('keeps an answer until it can be stored, and starts no run that it cannot record', async () => {
  const { alpha, dsh, model } = world
  const gate = hold()
  const next = model.script()
  const begun = await alpha.submit(model.script([gate, says('Kept.')]).prompt)
  const queued = await alpha.submit(next.prompt, { conversation: begun.conversation })
  await gate.reached()
  {
    using _full = fillDisk()
    gate.release()
    await dsh.waitForLine("could not store a run's ending")
    await until('both runs to end', async () => (await alpha.call('openRuns')).length === 0)
  }
  expect((await alpha.ending(begun)).text).toBe('Kept.')
  expect((await alpha.ending(queued)).failure.message).toMatch(/could not start.*journal/)
  expect(next.starts).toBe(0)
  expect((await alpha.answer('Hello', { conversation: begun.conversation })).state).toBe('completed')
})

it('does not send an ending again because its confirmation could not be stored', async () => {
  const { alpha, dsh } = world
  let run
  {
    using disk = new DisposableStack()
    alpha.onDelivery = () => {
      if (!disk.disposed) disk.use(fillDisk())
    }
    run = await alpha.submit('Hello')
    await dsh.waitForLine(/could not store that outbox entry \d+ was sent/)
    // Long enough for the write to be tried again.
    await sleep(1200)
  }
  await until('an empty outbox', async () => (await alpha.call('operator', 'outbox')).length === 0)
  expect(alpha.deliveries.filter(delivery => delivery.run.id === run.id)).toHaveLength(1)
})

it('shows as failed when it starts on a full disk, and then goes on with all that was stored', async () => {
  const { alpha, dsh, model } = world
  await alpha.call('setPaused', true)
  const queued = await alpha.submit(model.script(says('Stored before.')).prompt)
  const before = await alpha.call('operator', 'runs')
  {
    using _full = fillDisk()
    await world.configure({ core: { maxRunningRuns: 2 } })
    expect(await dsh.waitForLink('alpha', 'failed')).toContain(REMEDY)
  }
  expect((await alpha.ending(queued)).text).toBe('Stored before.')
  expect((await alpha.call('operator', 'runs')).slice(1)).toEqual(before.slice(1))
})
