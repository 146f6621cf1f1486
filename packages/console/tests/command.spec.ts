import { hold, runs } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from '../../core/tests/world.ts'

let world, alpha, session

beforeAll(async () => {
  world = await startWorld({ packages: ['core', 'console'], networks: { alpha: {}, beta: {} } })
  ;({ alpha } = world)
  const first = await alpha.submit('Hello', { title: 'Greeting' })
  await alpha.ending(first)
  session = first.sessionId
  return () => world[Symbol.asyncDispose]()
})

const type = line => alpha.call('command', session, line)
const paused = async () => (await alpha.call('operator', 'status')).networks.map(network => network.isPaused)

it('lists links and runs, and cancels one', async () => {
  const gate = hold()
  const run = await alpha.submit(world.model.script(runs('true'), gate).prompt, { title: 'Long job' })
  await gate.reached()
  await world.beta.call('setStatus', { state: 'failed', cause: 'refused\nalpha: off', remedy: 'Set a new token' })

  expect((await type('/workhitch')).text.split('\n')).toEqual([
    'The worker is working and needs attention.',
    'alpha: ready, 1 running',
    'beta: failed',
    '  refused alpha: off',
    '  Set a new token',
    '#2 alpha running, 15 tokens: Long job',
  ])
  expect(await type('/workhitch  Cancel #2 ')).toEqual({ kind: 'success', text: 'Cancelled run 2.' })
  expect((await alpha.ending(run)).state).toBe('cancelled')
  expect((await type('/workhitch runs')).text.split('\n').slice(1)).toEqual([
    '#2 alpha cancelled, 15 tokens: Long job',
    '#1 alpha completed, 15 tokens: Greeting',
  ])
})

it('pauses every network and resumes one', async () => {
  await type('/workhitch pause')
  await type('/workhitch resume alpha')

  expect(await paused()).toEqual([false, true])
})

it.for([
  ['cancel', 'Usage: /workhitch'],
  ['cancel 1 2', 'Usage: /workhitch'],
  ['pause alpha beta', 'Usage: /workhitch'],
  ['dance', 'Usage: /workhitch'],
  ['cancel 1', 'Run 1 has already ended.'],
  ['pause gamma', 'There is no network "gamma"'],
])('refuses "%s"', async ([words, text]) => {
  expect(await type(`/workhitch ${words}`)).toEqual({ kind: 'error', text: expect.stringContaining(text) })
})

it("takes a remote sender's /workhitch as a plain message", async () => {
  expect(await alpha.answer('/workhitch pause alpha')).toMatchObject({ state: 'completed', text: 'OK.' })
  expect((await paused())[0]).toBe(false)
})
