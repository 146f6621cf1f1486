// A run that reaches a budget ends with that reason, and makes no further model call.
import { expect } from 'vitest'
import { runs, says, uses } from '../model/steps.ts'
import { type Case, completed, delegates, failed } from './cases.ts'
import type { Setup } from './world.ts'

/** Far more than the rest of the suite spends. */
const DAY = 1_000_000
const DAILY: Setup = { row: { maxDailyTokens: DAY } }

export function budgetsStopARunaway(it: Case): void {
  it("stops a run at its tokens, counting its subagent's", { row: { maxRunTokens: 1000 } }, async world => {
    const spends = [uses({ input: 500, output: 100, cached: 400 }), runs('true')]
    const child = world.dsh.model.script(spends, spends, spends)
    const job = await world.assign(delegates(child), says('Never said.'))

    expect(await job.ended()).toEqual(failed(/maxRunTokens/))
    await world.answerAnother(job)
    expect([job.script.requests.length, child.requests.length]).toEqual([1, 2])
  })

  it("stops at the day's tokens, also after a crash", DAILY, async world => {
    const spender = await world.assign([uses({ input: DAY, output: 1 }), runs('true')], says('Never said.'))
    expect(await spender.ended()).toEqual(failed(/maxDailyTokens/))

    await world.dsh.stop('SIGKILL')
    await world.start()
    const refused = await world.assign()

    expect(await refused.ended()).toEqual(failed(/maxDailyTokens/))
    expect([spender.script.requests.length, refused.script.starts]).toEqual([1, 0])
  })

  it('delivers an answer that went past the budget in its last step', { row: { maxRunTokens: 1000 } }, async world => {
    const job = await world.assign([uses({ input: 2000, output: 1 }), says('Paid for.')])

    expect(await job.ended()).toEqual(completed('Paid for.'))
  })

  it('ends a run whose model has gone silent', { core: { maxModelSilenceMs: 1500 } }, async world => {
    const job = await world.assign([says('So far '), world.hold()])

    expect(await job.ended()).toEqual(failed(/maxModelSilenceMs/))
  })
}
