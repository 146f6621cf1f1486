// Promise 3: endings arrive, once, whatever happens to the link meanwhile.
import { expect } from 'vitest'
import { runs, says, type Step } from '../model/steps.ts'
import { type Case, completed, ONE_SLOT } from './cases.ts'
import type { Job, Setup, World } from './world.ts'

const RUNS = 10
const CUT_MS = 5000
const TEN_SLOTS: Setup = { core: { maxRunningRuns: RUNS }, row: { maxRunningRuns: RUNS } }

/** Three steps, the later two each behind something to wait for. */
const threeParts = (beforeSecond: Step, beforeThird: Step): Step[] => [
  [says('Part one.'), runs('true')],
  [beforeSecond, says('Part two.'), runs('true')],
  [beforeThird, says('Part three.')],
]

async function expectEachPartOnce({ far }: World, job: Job): Promise<void> {
  const { state, text } = await job.ended()
  const parts = far.showsLastStepOnly ? ['Part three.'] : ['Part one.', 'Part two.', 'Part three.']
  expect({ state, parts: text.match(/Part \w+\./g) }).toEqual({ state: 'completed', parts })
}

export function endingsArrive(it: Case): void {
  it('loses no answer and repeats no text when the link is cut for 5 s during ten runs', TEN_SLOTS, async world => {
    const { faults } = world.far.server
    const underWay = Math.min(RUNS, world.far.maxRunningRuns ?? RUNS)
    const [untilStalled, untilCut, untilBack] = [world.hold(), world.hold(), world.hold()]
    const jobs: Job[] = []
    for (let index = 0; index < RUNS; index++) {
      jobs.push(await world.assign(...threeParts(untilStalled, index % 3 === 2 ? untilBack : untilCut)))
    }
    await untilStalled.reached(underWay)

    // The second parts are written to a link that swallows them. Most runs then end offline, and some afterwards.
    faults.stall('to-server')
    untilStalled.release()
    await Promise.all(jobs.slice(0, underWay).map(job => job.script.request(2)))
    await world.reconnecting(() => {
      const restored = faults.cut(CUT_MS)
      untilCut.release()
      return restored
    })
    untilBack.release()

    for (const job of jobs) await expectEachPartOnce(world, job)
  })

  it('shows an answer once when its confirmation is lost', {}, async world => {
    const gate = world.hold()
    const job = await world.assign([gate, says('Said once.')])
    await gate.reached()

    if (world.far.stallConfirmation) world.far.stallConfirmation()
    else world.far.server.faults.stall('to-client')
    gate.release()
    await job.ended()
    await world.reconnecting(() => world.far.server.faults.cut())
    await world.answerAnother(job)

    expect((await job.ended()).text.match(/Said once\./g)).toHaveLength(1)
  })

  it('answers across a restart of the server', {}, async world => {
    const gate = world.hold()
    const job = await world.assign(...threeParts(gate, []))
    await gate.reached()

    await world.reconnecting(() => world.far.server.restart())
    gate.release()

    await expectEachPartOnce(world, job)
  })

  it("loses nothing when the network's rows are edited in mid-run", ONE_SLOT, async world => {
    const [first, second] = [world.hold(), world.hold()]
    const running = await world.assign(...threeParts(first, second))
    await first.reached()
    const queued = await world.assign(says('Queued all along.'))

    const edited: Setup = { row: { ...ONE_SLOT.row, maxRunMs: 3_600_000 } }
    await world.configure(edited)
    first.release()
    await second.reached()
    await world.configure({ ...edited, more: world.far.linkEdits })
    second.release()

    await expectEachPartOnce(world, running)
    expect(await queued.ended()).toEqual(completed('Queued all along.'))
    expect(running.script.requests).toHaveLength(3)
  })

  it('delivers after a crash the answer that was waiting for the link', ONE_SLOT, async (world, test) => {
    test.skip(world.far.keepsQueue === true, 'nothing shows from outside that a run has ended offline')
    const [gate, nextGate] = [world.hold(), world.hold()]
    const job = await world.assign(...threeParts([], gate))
    await gate.reached()
    await world.assign(nextGate)

    world.far.server.faults.down()
    gate.release()
    // The only slot has passed on, so the first run has ended.
    await nextGate.reached()
    await world.dsh.stop('SIGKILL')
    world.far.server.faults.up()
    await world.start()

    await expectEachPartOnce(world, job)
  })
}
