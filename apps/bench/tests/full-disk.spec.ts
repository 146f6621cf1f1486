// What the people on each network see while the worker's disk is full. A limit on file size stands in for that.
import { execFileSync } from 'node:child_process'
import { says, until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { NETWORKS } from '../src/soak/plan.ts'
import { World } from '../src/soak/world.ts'

it('refuses work where the network keeps none, and otherwise takes it once there is room', async () => {
  await using world = await World.start(1)
  const { dsh, sites } = world
  const limit = bytes => execFileSync('prlimit', [`--pid=${dsh.process.pid}`, `--fsize=${bytes}:`])
  async function assign(id) {
    const job = dsh.model.script(says('Taken.'))
    await until(`${id} to be connected`, () => sites[id].canSend())
    const order = sites[id].open(dsh)(job.prompt)
    const ended = () =>
      until(`an ending on ${id}`, () => {
        // The soak's time-outs are short, so a busy machine may break the socket under the message.
        if (order.receipt() === 'unacknowledged' && sites[id].canSend()) order.redeliver()
        return order.endings()[0]
      })
    return { job, ended }
  }

  limit(0)
  const [bcn, agentrq, orgx, vk] = await Promise.all(NETWORKS.map(assign))
  for (const refused of [bcn, orgx]) {
    expect(await refused.ended()).toEqual({ state: 'failed', text: expect.stringContaining('journal') })
  }
  for (const id of ['agentrq', 'vk']) await dsh.waitForLine(new RegExp(`${id} is .*journal .* cannot be used`))
  expect(dsh.model.requests).toEqual([])

  limit('unlimited')
  const again = await Promise.all([assign('bcn'), assign('orgx-peer')])
  for (const taken of [agentrq, vk, ...again]) {
    const { state, text } = await taken.ended()
    expect([state, text, taken.job.starts]).toEqual(['completed', 'Taken.', 1])
  }
  expect([bcn.job.starts, orgx.job.starts]).toEqual([0, 0])
})
