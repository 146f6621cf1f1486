// Promises 1 and 2: accepted work is stored, runs at most once, and has exactly one ending.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { SLOW_SYNC_MS, troubleDisk } from '../dsh/disk.ts'
import { runs, says } from '../model/steps.ts'
import { type Case, completed, failed, ONE_SLOT } from './cases.ts'

const STOP_SIGNALS = ['SIGKILL', 'SIGTERM'] as const

export function acceptedMeansStored(it: Case): void {
  it('runs work that was accepted just before a crash', ONE_SLOT, async world => {
    const gate = world.hold()
    await world.assign(gate)
    await gate.reached()

    const accepted = await world.assign(says('Stored in time.'))
    await world.dsh.stop('SIGKILL')
    await world.start()

    expect(await accepted.ended()).toEqual(completed('Stored in time.'))
  })

  it('waits for a slow disk before it calls the model, and before it sends the ending', ONE_SLOT, async world => {
    using _slow = troubleDisk(world.dsh, 'slow')
    const gate = world.hold()
    const sentAtMs = performance.now()
    const job = await world.assign([gate, says('Worth the wait.')])
    await gate.reached()
    const requestedAtMs = performance.now()
    gate.release()

    expect(await job.ended()).toEqual(completed('Worth the wait.'))
    expect(performance.now() - requestedAtMs).toBeGreaterThanOrEqual(SLOW_SYNC_MS)
    expect(requestedAtMs - sentAtMs).toBeGreaterThanOrEqual(SLOW_SYNC_MS)
  })
}

export function oneExecutionOneEnding(it: Case): void {
  it('runs work once that is delivered again while queued, running or finished', ONE_SLOT, async world => {
    const gate = world.hold()
    const running = await world.assign([gate, says('First.')])
    await gate.reached()
    const queued = await world.assign(says('Second.'))

    for (const job of [running, queued]) await job.assignment.redeliver()
    gate.release()
    await queued.ended()
    await running.assignment.redeliver()
    await world.answerAnother(running)

    expect([running.script.starts, queued.script.starts]).toEqual([1, 1])
  })

  for (const signal of STOP_SIGNALS) {
    it(`after ${signal}, ends the begun run, starts the queued one and repeats none`, ONE_SLOT, async world => {
      const finished = await world.assign(says('The word is heron.'))
      await finished.ended()
      const gate = world.hold()
      const begun = await world.assignAfter(finished, runs(`echo effect >> ${signal}.txt`), gate)
      await gate.reached()
      const queued = await world.assign(says('Worth the wait.'))

      await world.dsh.stop(signal)
      await world.start()

      expect(await begun.ended()).toEqual(failed(/stopped during this run/))
      expect(await queued.ended()).toEqual(completed('Worth the wait.'))
      for (const job of [finished, begun, queued]) await job.assignment.redeliver()
      const next = await world.assignAfter(begun, says('Going on.'))
      expect(await next.ended()).toEqual(completed('Going on.'))
      expect([finished, begun, queued].map(job => job.script.starts)).toEqual([1, 1, 1])
      expect(readFileSync(join(world.dsh.workspace, `${signal}.txt`), 'utf8')).toBe('effect\n')
      if (finished.assignment.followUp) expect((await next.script.request()).body).toContain('The word is heron.')
    })
  }

  it('cancels exactly the run that is named, queued or in mid-turn', ONE_SLOT, async (world, test) => {
    const gate = world.hold()
    const running = await world.assign(gate)
    await gate.reached()
    test.skip(!running.assignment.cancel, 'the network has no cancel')
    const queued = await world.assign(says('Never said.'))
    const spared = await world.assignAfter(running, says('Spared.'))

    for (const job of [queued, running]) {
      await job.assignment.cancel?.()
      expect((await job.ended()).state).toBe('cancelled')
    }

    await gate.abandoned()
    expect(await spared.ended()).toEqual(completed('Spared.'))
    expect(queued.script.starts).toBe(0)
  })
}
