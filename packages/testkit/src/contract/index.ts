// The promises that every network keeps, as a vitest suite. Its cases share one worker, to save DSH's boot time.
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { everythingHasABound } from './bounds.ts'
import { budgetsStopARunaway } from './budgets.ts'
import type { Case } from './cases.ts'
import { onlyAClearYesGrants } from './consent.ts'
import { conversations } from './conversations.ts'
import { endingsArrive } from './delivery.ts'
import { acceptedMeansStored, oneExecutionOneEnding } from './durability.ts'
import { remoteWorkIsGuarded } from './guards.ts'
import { troubleStaysInTheLink } from './link-trouble.ts'
import { remoteWorkIsFenced } from './fence.ts'
import type { ContractNetwork } from './network.ts'
import { secretsStayHome } from './secrecy.ts'
import { World } from './world.ts'

export { describeAsking } from './asking.ts'
export type * from './network.ts'

// Secrets come last, so that their search covers all that the other cases made the worker print, store and send.
const SECTIONS: Record<string, (it: Case, network: ContractNetwork) => void> = {
  'work is answered': conversations,
  'accepted means stored': acceptedMeansStored,
  'at most one execution, exactly one ending': oneExecutionOneEnding,
  'endings arrive': endingsArrive,
  "a network's trouble stays in its link": troubleStaysInTheLink,
  'only a clear yes grants': onlyAClearYesGrants,
  'everything has a bound': everythingHasABound,
  'budgets stop a runaway': budgetsStopARunaway,
  'remote work is guarded': remoteWorkIsGuarded,
  'remote work is fenced': remoteWorkIsFenced,
  'secrets stay home': secretsStayHome,
}

export function describeContract(network: ContractNetwork): void {
  describe(`the contract on ${network.id}, under ${network.profile ?? 'base'}`, () => {
    let world: World
    beforeAll(async () => {
      world = await World.create(network)
      await world.start()
    })
    afterAll(() => world[Symbol.asyncDispose]())

    const sharedCase: Case = (title, setup, body) =>
      it(title, async test => {
        test.onTestFinished(() => expectOneEndingEach(world))
        await world.configure(setup)
        await body(world, test)
      })
    for (const [title, declare] of Object.entries(SECTIONS)) describe(title, () => declare(sharedCase, network))
  })
}

/** Holds for every job of every case, so no case has to say it. */
async function expectOneEndingEach(world: World): Promise<void> {
  for (const job of await world.reset()) {
    await job.ended()
    expect(job.assignment.endings().map(ending => ending.state)).toHaveLength(1)
    expect(job.script.starts).toBeLessThanOrEqual(1)
  }
}
