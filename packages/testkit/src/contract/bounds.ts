// Promise 7: past a bound the sender gets a clear refusal, and the run still ends.
import { expect } from 'vitest'
import { says } from '../model/steps.ts'
import { until } from '../until.ts'
import { type Case, completed, failed, ONE_SLOT } from './cases.ts'
import type { Setup } from './world.ts'

const MAX_BYTES = 4000
const TIGHT: Setup = { ...ONE_SLOT, core: { maxQueuedRuns: 1, maxMessageBytes: MAX_BYTES, maxAnswerBytes: MAX_BYTES } }

export function everythingHasABound(it: Case): void {
  it('ends a run whose answer has 3 MB', {}, async world => {
    const answer = Array.from({ length: 250_000 }, (_, line) => `line ${String(line).padStart(6, '0')}`).join('\n')
    const job = await world.assign(says(answer))

    const { state, text } = await job.ended()

    // A network that cuts an answer may spend some of its length on saying so.
    const due = answer.slice(0, (world.far.maxAnswerLength ?? Infinity) / 2)
    expect({ state, isShown: text.includes(due) }).toEqual({ state: 'completed', isShown: true })
    expect(text.length).toBeLessThan(answer.length * 2)
  })

  it('refuses work while the queue is full', TIGHT, async (world, test) => {
    test.skip(world.far.keepsQueue === true, 'the server keeps the queue')
    const gate = world.hold()
    await world.assign(gate)
    await gate.reached()
    const queued = await world.assign(says('In time.'))

    const refused = await world.assign()

    expect(await refused.ended()).toEqual(failed(/maxQueuedRuns/))
    gate.release()
    expect(await queued.ended()).toEqual(completed('In time.'))
    expect(refused.script.starts).toBe(0)
  })

  it('refuses an oversized message without calling the model', TIGHT, async world => {
    // Fewer characters than the limit, but more bytes.
    const job = await world.assignWith('é'.repeat(MAX_BYTES * 0.6))

    expect(await job.ended()).toEqual(failed(/maxMessageBytes/))
    await world.answerAnother(job)
    expect(job.script.starts).toBe(0)
  })

  it('ends a run whose answer is over the limit', TIGHT, async world => {
    const job = await world.assign(says('x'.repeat(MAX_BYTES + 1)))

    expect(await job.ended()).toEqual(failed(/maxAnswerBytes/))
  })

  it('stops a run at its time limit', { row: { maxRunMs: 1000 } }, async world => {
    const gate = world.hold()
    const job = await world.assign(gate)

    expect(await job.ended()).toEqual(failed(/time limit/))
    await until('the model call to be abandoned', () => gate.requests.every(request => request.abandoned))
  })
}
