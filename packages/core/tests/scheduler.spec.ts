import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { Scheduler } from '../src/scheduler.ts'

function startOrder(names: string[]) {
  const started = []
  const scheduler = new Scheduler(1, item => void started.push(item))
  for (const name of names) scheduler.enqueue({ network: name[0], conversation: name[1], name })
  for (const network of new Set(names.map(name => name[0]))) scheduler.setLimit(network, 1)
  for (const item of started) scheduler.finish(item)
  return started.map(item => item.name)
}

it('lets conversations take turns, each in its own order', () => {
  expect(startOrder(['ax1', 'ax2', 'ax3', 'ay1', 'ay2', 'az1'])).toEqual(['ax1', 'ay1', 'az1', 'ax2', 'ay2', 'ax3'])
})

it('lets networks take turns, however many conversations one has', () => {
  expect(startOrder(['aw1', 'ax1', 'ay1', 'az1', 'bx1', 'bx2'])).toEqual(['aw1', 'bx1', 'ax1', 'bx2', 'ay1', 'az1'])
})

const network = fc.constantFrom('a', 'b')
const operation = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant('enqueue'),
      network,
      conversation: fc.constantFrom('x', 'y', 'z'),
      lane: fc.constantFrom(undefined, undefined, 'lane'),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constantFrom('finish', 'again', 'withdraw', 'suspend', 'resume'), pick: fc.nat() }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('limit'), network, limit: fc.nat(3) }) },
)

it('keeps order, exclusion and its caps, and leaves no run behind', async () => {
  const property = fc.property(
    fc.array(operation, { maxLength: 80, size: 'max' }),
    fc.integer({ min: 1, max: 4 }),
    (operations, cap) => {
      const limits = { a: 2, b: 2 }
      const queued = []
      const started = []
      const sameConversation = (one, other) => one.network === other.network && one.conversation === other.conversation
      const scheduler = new Scheduler(cap, item => {
        expect(queued.find(other => sameConversation(other, item))).toBe(item)
        expect(
          started.filter(other => sameConversation(other, item) || (item.lane && other.lane === item.lane)),
        ).toEqual([])
        expect(scheduler.runningOf(item.network)).toBeLessThanOrEqual(limits[item.network])
        queued.splice(queued.indexOf(item), 1)
        started.push(item)
      })
      const setLimit = (name, limit) => scheduler.setLimit(name, (limits[name] = limit))
      const take = (list, pick) => list.splice(pick % list.length, 1)[0]
      setLimit('a', 2)
      setLimit('b', 2)

      for (const { kind, pick, ...fields } of operations) {
        if (kind === 'limit') setLimit(fields.network, fields.limit)
        else if (kind === 'enqueue') scheduler.enqueue(queued[queued.push(fields) - 1])
        else if (kind === 'withdraw') expect(queued.length === 0 || scheduler.withdraw(take(queued, pick))).toBe(true)
        else if (started.length === 0) continue
        else if (kind === 'suspend') scheduler.suspend(started[pick % started.length])
        else if (kind === 'resume') void scheduler.resume(started[pick % started.length])
        else {
          const item = take(started, pick)
          if (kind === 'again') queued.unshift(item)
          scheduler.finish(item, { again: kind === 'again' })
        }
        expect(scheduler.runningOf('a') + scheduler.runningOf('b')).toBeLessThanOrEqual(cap)
      }

      setLimit('a', 1)
      setLimit('b', 1)
      while (started.length > 0) scheduler.finish(started.shift())
      expect(queued).toEqual([])
      expect(scheduler.runningOf('a') + scheduler.runningOf('b')).toBe(0)
    },
  )
  await fc.assert(property, { seed: 20270102, numRuns: 300 })
})

it('gives a freed slot to a run that has its answer before any queued run', async () => {
  const started = []
  const scheduler = new Scheduler(1, item => void started.push(item.conversation))
  const [waiting, second, third] = ['waiting', 'second', 'third'].map(conversation => ({ network: 'a', conversation }))
  scheduler.setLimit('a', 1)
  for (const item of [waiting, second, third]) scheduler.enqueue(item)
  scheduler.suspend(waiting)
  const resumed = scheduler.resume(waiting)
  scheduler.finish(second)
  await resumed
  expect(started).toEqual(['waiting', 'second'])
})
