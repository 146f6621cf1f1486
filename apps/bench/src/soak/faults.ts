// Plays one fault from its start to its end.
import { setTimeout as sleep } from 'node:timers/promises'
import type { StandIn } from '@workhitch/dsh-testkit'
import type { Agent } from './agent.ts'
import type { People } from './people.ts'
import { cycled, type Fault } from './plan.ts'
import { LINK_TIMEOUT_MS } from './site.ts'
import type { World } from './world.ts'

const DUPLICATED_MESSAGES = 20
const STALLS = [undefined, 'to-server', 'to-client'] as const

export async function play(planned: Fault, world: World, agent: Agent, people: People): Promise<void> {
  const { fault, network, durationMs, variant } = planned
  const site = world.sites[network]
  const onServers = async (act: (server: StandIn) => Promise<void>): Promise<void> => {
    await Promise.all(site.servers.map(act))
  }
  const isEven = variant % 2 === 0
  switch (fault) {
    case 'cut':
      return onServers(({ faults }) => faults.cut(durationMs))
    case 'half-open':
      return onServers(async ({ faults }) => {
        faults.halfOpen()
        await sleep(LINK_TIMEOUT_MS + durationMs)
        faults.closeHalfOpen()
      })
    case 'stall':
      return onServers(async ({ faults }) => {
        faults.stall(cycled(STALLS, variant))
        await sleep(LINK_TIMEOUT_MS / 2 + durationMs)
        // The bytes that were held arrive late, or never.
        if (isEven) faults.up()
        else await faults.cut()
      })
    case 'server restart':
      return onServers(server => server.restart(durationMs))
    case 'duplicates': {
      await people.waitFor(() => site.canSend())
      const latest = people.sent.filter(sent => sent.network === network).slice(-DUPLICATED_MESSAGES)
      for (const { order } of site.canSend() ? latest : []) order.redeliver()
      return
    }
    case 'token expiry': {
      const renew = site.expireToken()
      await sleep(durationMs)
      const credentials = renew()
      return credentials ? world.dsh.home.writeCredentials(credentials) : world.applyRows()
    }
    case 'network edit':
      return world.edit(network)
    case 'core edit':
      return world.edit('workhitch')
    case 'model outage':
      agent.outage = isEven ? 'error' : 'broken stream'
      await sleep(durationMs)
      agent.outage = undefined
      return
    default:
      return world.restart(fault)
  }
}
