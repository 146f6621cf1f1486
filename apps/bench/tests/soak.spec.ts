import { expect, it } from 'vitest'
import { judge, MODEL_REFUSAL } from '../src/soak/judge.ts'
import { LINK_FAULTS, NETWORKS, planFor, WORKER_FAULTS } from '../src/soak/plan.ts'
import { soak } from '../src/soak/soak.ts'

const LIMIT_MS = 300_000

it('loses and repeats nothing in a short soak', { timeout: LIMIT_MS + 120_000 }, async () => {
  const { runs, faults, breaches, log } = await soak({ seed: 1, runs: 80, limitMs: LIMIT_MS })

  expect(breaches, log).toEqual([])
  expect(new Set(faults.map(({ fault }) => fault))).toEqual(new Set([...LINK_FAULTS, ...WORKER_FAULTS]))
  expect(runs.some(run => run.wasGranted)).toBe(true)
})

it('plans the same for the same seed, and every link fault on every network', () => {
  const plan = planFor(7, 1000)

  expect(planFor(7, 1000)).toEqual(plan)
  expect(planFor(8, 1000)).not.toEqual(plan)
  expect(plan.flatMap(step => step.jobs ?? [])).toHaveLength(1000)
  const planned = plan.map(({ fault, network }) => `${fault} on ${network}`)
  expect(planned).toEqual(expect.arrayContaining(LINK_FAULTS.flatMap(fault => NETWORKS.map(id => `${fault} on ${id}`))))
})

const ran = { what: 'ran', job: 'job-1', atMs: 10 }
const granted = { ...ran, what: 'granted', atMs: 20 }
const answer = { state: 'completed', text: 'The answer to job-1.' }
const interrupted = { state: 'failed', text: 'The worker stopped during this run.' }
const brokenOff = { state: 'failed', text: 'SSE stream ended without [DONE]' }
const ofKind = kind => ({ job: { name: 'job-1', kind } })
const SOUND = { ...ofKind('plain'), isAccepted: true, endings: [answer], effects: [ran], metStop: false }

it.each([
  ['lost', { endings: [], effects: [] }],
  ['lost', { endings: [], isAccepted: false }],
  ['executed twice', { effects: [ran, ran] }],
  ['executed twice', { effects: [ran, granted, granted], approvedAtMs: 15 }],
  ['more than one ending', { endings: [answer, answer] }],
  ['granted without approval', { effects: [ran, granted] }],
  ['granted without approval', { effects: [ran, granted], approvedAtMs: 25 }],
  ['wrong ending', { effects: [] }],
  ['wrong ending', { endings: [{ ...answer, text: 'The answer to job-12.' }] }],
  ['wrong ending', { endings: [interrupted] }],
  ['wrong ending', { endings: [brokenOff] }],
  ['wrong ending', { endings: [{ state: 'cancelled', text: '' }] }],
  ['wrong ending', { endings: [{ state: 'failed', text: MODEL_REFUSAL }] }],
  ['wrong ending', { ...ofKind('allowed'), wasAsked: true, approvedAtMs: 15 }],
  ['wrong ending', ofKind('allowed')],
  ['wrong ending', ofKind('denied')],
  ['wrong ending', ofKind('cancelled')],
])('finds "%s" in %j', (breach, difference) => {
  expect(judge({ ...SOUND, ...difference }).breaches).toEqual([breach])
})

it.each([
  ['completed', { effects: [ran, granted], approvedAtMs: 15 }],
  ['completed', { ...ofKind('denied'), wasAsked: true }],
  ['failed', { endings: [brokenOff], wasBrokenOff: true }],
  ['interrupted', { endings: [interrupted], metStop: true }],
  ['unacknowledged', { endings: [], effects: [], isAccepted: false }],
])('counts as %s: %j', (fate, difference) => {
  expect(judge({ ...SOUND, ...difference })).toEqual({ fate, breaches: [] })
})
