// Promise 4: a network's trouble stays in its link, and each change of state prints one line.
import { expect, it as itAlone } from 'vitest'
import { says } from '../model/steps.ts'
import { until } from '../until.ts'
import { type Case, completed } from './cases.ts'
import type { ContractNetwork } from './network.ts'
import { World } from './world.ts'

const CAUSE_AND_REMEDY = /^workhitch: \S+ is \w+: .+\. .+\.$/

export function troubleStaysInTheLink(it: Case, network: ContractNetwork): void {
  it('answers the next message after rubbish', {}, async world => {
    await world.far.sendRubbish()

    const job = await world.assign(says('Unimpressed.'))

    expect(await job.ended()).toEqual(completed('Unimpressed.'))
  })

  itAlone('outlasts a server that is down at boot, and a refused credential', async () => {
    await using world = await World.create(network)
    const { dsh, far } = world
    const prefix = `workhitch: ${network.id} is `

    far.server.faults.down()
    await dsh.start()
    expect(await dsh.waitForLine(`${prefix}retrying`)).toMatch(CAUSE_AND_REMEDY)
    await until('three attempts to connect', () => far.server.faults.attempts >= 3)
    await world.reconnecting(() => far.server.faults.up())
    await world.answerAnother()
    const linkLines = dsh.process.lines.filter(line => line.startsWith(prefix))
    expect(linkLines.filter((line, index) => line === linkLines[index - 1])).toEqual([])

    const mend = far.refuseCredential(dsh)
    expect(await dsh.waitForLink(network.id, 'failed')).toMatch(CAUSE_AND_REMEDY)
    await dsh.restart()
    expect(await dsh.waitForLink(network.id, 'failed')).toMatch(CAUSE_AND_REMEDY)
    await world.reconnecting(mend)
    await world.answerAnother()

    for (const secret of far.secrets()) expect(dsh.stderr).not.toContain(secret)
  })
}
