import { dirname } from 'node:path'
import { hold, runs, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { openStoppedReports } from '../src/operator/reports.ts'
import { startWorld } from './world.ts'

let world, alpha, model

beforeAll(async () => {
  world = await startWorld({ networks: { alpha: {}, beta: {} } })
  ;({ alpha, model } = world)
  return () => world[Symbol.asyncDispose]()
})

const operator = (...call) => alpha.call('operator', ...call)
const summaryOf = async run => (await operator('runs', { id: run.id }))[0]
const whenDelivery = (run, delivery) =>
  until(`a ${delivery} ending`, async () => (await summaryOf(run)).delivery === delivery)

it('shows a run under way, cancels it, and keeps its timeline', async () => {
  const gate = hold()
  const run = await alpha.submit(model.script(runs('true'), gate).prompt, { title: 'Tidy up' })
  await gate.reached()

  const status = await operator('status')
  expect(status).toMatchObject({
    state: 'working',
    isHealthy: true,
    networks: [{ id: 'alpha', link: { state: 'ready' }, runs: { running: 1 }, tokensToday: 15 }, { id: 'beta' }],
    openRuns: [{ id: run.id, title: 'Tidy up', state: 'running', usage: { input: 10, output: 5 } }],
  })
  const { number } = status.openRuns[0]
  await operator('cancel', number)
  await whenDelivery(run, 'delivered')

  const { timeline } = await operator('run', number)
  expect(timeline.map(moment => moment.what)).toEqual(['accepted', 'started', 'called bash', 'cancelled', 'delivered'])
  await expect(operator('cancel', number)).rejects.toThrow('already ended')
})

it('retries one set-aside ending and drops another', async () => {
  alpha.onDelivery = () => ({ setAside: 'the thread is closed' })
  const [retried, dropped] = [await alpha.submit('One'), await alpha.submit('Two')]
  await Promise.all([retried, dropped].map(run => whenDelivery(run, 'set-aside')))
  alpha.onDelivery = () => undefined
  const entries = await operator('outbox')
  const entryOf = run => entries.find(entry => entry.conversation === run.conversation)
  expect(entryOf(retried)).toMatchObject({ setAside: 'the thread is closed', preview: expect.stringContaining('OK.') })

  await operator('dropDelivery', entryOf(dropped).id)
  await operator('retryDelivery', entryOf(retried).id)
  await whenDelivery(retried, 'delivered')
  expect([(await summaryOf(dropped)).delivery, await operator('outbox')]).toEqual(['dropped', []])
})

it('drains, shows the queue while stopped, and stays paused across the restart', async () => {
  const gate = hold()
  const running = await alpha.submit(model.script([gate, says('Finished.')]).prompt)
  await gate.reached()
  await expect(operator('pause', 'gamma')).rejects.toThrow('alpha, beta')
  await operator('pause', 'beta')
  await operator('drain')
  const [drained, paused] = [await alpha.submit('Later'), await world.beta.submit('Much later')]
  const exited = world.dsh.process.exited()
  gate.release()
  expect((await exited).code).toBe(0)
  expect((await alpha.ending(running)).text).toBe('Finished.')

  using stopped = openStoppedReports('base', dirname(world.journalPath))
  expect(stopped.status()).toMatchObject({
    state: 'stopped',
    isHealthy: false,
    openRuns: [{ id: drained.id }, { id: paused.id }],
  })

  await world.dsh.start()
  await alpha.ending(drained)
  await world.dsh.waitForLine('paused beta')
  expect((await summaryOf(paused)).state).toBe('queued')
  await operator('resume')
  expect((await world.beta.ending(paused)).state).toBe('completed')
})
