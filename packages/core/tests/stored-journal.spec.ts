// `journal-1.db` was written by a worker with the test network, killed in mid-run, and then compacted. Every release must
// open it whole, so neither it nor these values ever change. A new format gets a further fixture.
import { copyFileSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from './world.ts'

const WRITTEN_AT_MS = 1_798_910_549_000
/** Retention and the day's tokens go by the clock, so the worker is taken back to when the journal was written. */
const CLOCK = `const { now } = Date, shiftMs = ${WRITTEN_AT_MS} - now()
Date.now = () => now() + shiftMs
export function apply() {}`
const USAGE = { input: 100, output: 20 }
const ANSWER = {
  state: 'completed',
  text: 'Forty-two. 四十二。',
  closingOffset: 0,
  stopReason: 'completed',
  usage: USAGE,
}

let world
const operator = (...args) => world.alpha.call('operator', ...args)

beforeAll(async () => {
  const networks = { alpha: { maxBotRunsInARow: 1 }, beta: {} }
  world = await startWorld({ networks, plugins: { clock: CLOCK }, ready: false })
  mkdirSync(dirname(world.journalPath), { recursive: true })
  copyFileSync(join(import.meta.dirname, 'fixtures/journal-1.db'), world.journalPath)
  world.model.on('The queued message', says('Dequeued.'))
  await world.dsh.start()
  await world.alpha.ending({ id: 'queued' })
  return () => world[Symbol.asyncDispose]()
})

it('runs the queued run with its note, in its session', async () => {
  const { alpha, model } = world
  expect(model.requests.map(({ sessionId, prompt }) => [sessionId, prompt])).toEqual([
    ['alpha-thread-queued', 'An overheard remark.\n\nThe queued message. 排队。'],
  ])
  expect((await alpha.ending({ id: 'queued' })).text).toBe('Dequeued.')
  expect(await alpha.call('findRun', 'queued')).toMatchObject({
    role: 'manager',
    data: { ticket: 'queued' },
    options: { timeoutMs: 600_000, lane: 'lane-1' },
  })
})

it('ends the begun run as interrupted, and sends what was pending, in order', async () => {
  const { alpha } = world
  expect((await alpha.ending({ id: 'begun' })).state).toBe('interrupted')
  await until('the message', () => alpha.deliveries.some(({ kind }) => kind === 'message'))
  expect(alpha.deliveries.filter(({ conversation }) => conversation === 'thread-pending')).toMatchObject([
    { id: 5, inDoubt: true, run: { id: 'pending', data: { ticket: 'pending' } }, ending: ANSWER },
    { id: 6, inDoubt: true, message: { text: 'A message of the network.' } },
  ])
})

it('shows the ended runs, and knows their duplicates', async () => {
  const failure = { code: 'INVALID_REQUEST', message: 'The agent failed: No such model.' }
  expect((await operator('runs')).reverse().slice(0, 4)).toMatchObject([
    { number: 1, id: 'completed', title: 'Run completed', state: 'completed', usage: USAGE, delivery: 'delivered' },
    { number: 2, id: 'failed', state: 'failed', failure },
    { number: 3, id: 'cancelled', state: 'cancelled' },
    { number: 4, id: 'set-aside', state: 'completed', delivery: 'set-aside' },
  ])
  expect((await operator('run', 1)).timeline).toEqual([
    { atMs: 1_798_910_547_211, what: 'accepted' },
    { atMs: 1_798_910_547_242, what: 'started' },
    { atMs: 1_798_910_547_565, what: 'completed' },
    { atMs: 1_798_910_547_582, what: 'delivered' },
  ])
  expect((await world.alpha.submit('Again', { id: 'failed' })).state).toBe('failed')
})

it('keeps the set-aside ending until the operator sends it', async () => {
  expect((await operator('outbox'))[0]).toMatchObject({ id: 4, runNumber: 4, setAside: 'the thread is closed' })
  await operator('retryDelivery', 4)
  expect(await world.alpha.ending({ id: 'set-aside' })).toMatchObject(ANSWER)
})

it('keeps the cursors, the sessions, the spent tokens and the count of runs that Bots began', async () => {
  const { alpha } = world
  expect(await alpha.call('cursor', 'entries', '')).toEqual([
    ['place:1', '40'],
    ['place:2', '{"page":7}'],
  ])
  expect(await alpha.call('sessionOf', 'thread-failed')).toBe('alpha-thread-failed')
  // The stored ones, and those of the queued run.
  expect((await operator('status')).networks[0]).toMatchObject({ id: 'alpha', tokensToday: 360 + 15 })
  const second = await alpha.answer('Hello', { conversation: 'thread-completed', isFromBot: true })
  expect(second.failure.code).toBe('BOT_LOOP')
})

it('keeps the pause, and the work behind it', async () => {
  const job = world.model.on('The paused message.', says('Resumed.'))
  expect((await operator('status')).networks[1]).toMatchObject({ id: 'beta', isPaused: true, runs: { queued: 1 } })
  await operator('resume', 'beta')
  expect([(await world.beta.ending({ id: 'paused' })).text, job.starts]).toEqual(['Resumed.', 1])
})
