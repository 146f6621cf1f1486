// Promise 5: only a clear yes grants. No bridge is installed here, so nobody can say it.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { asks, runsEscalated, says } from '../model/steps.ts'
import { type Case, completed } from './cases.ts'
import type { ContractNetwork } from './network.ts'

export function onlyAClearYesGrants(it: Case, network: ContractNetwork): void {
  it('denies an approval at once', {}, async world => {
    const job = await world.assign(runsEscalated('touch unapproved'), says('I was not allowed.'))

    expect(await job.ended()).toEqual(completed('I was not allowed.'))
    expect((await job.script.request(1)).toolResults).toEqual([expect.stringMatching(/approval/i)])
    expect(existsSync(join(world.dsh.workspace, 'unapproved'))).toBe(false)
  })

  // Only there does an agent have the tool, and a browser that could be left to wait for.
  if (network.profile !== 'web') return
  it('tells the agent at once that nobody can answer its question', {}, async world => {
    const job = await world.assign(asks({ id: 'colour', question: 'Which colour?' }), says('I chose for myself.'))

    expect(await job.ended()).toEqual(completed('I chose for myself.'))
    expect((await job.script.request(1)).toolResults).toEqual([expect.stringContaining('Nobody can be asked')])
  })
}
