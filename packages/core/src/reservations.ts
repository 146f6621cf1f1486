// Keeps networks apart: a remote run gets the tools and prompt sections of its own network, and of those it shares.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Core } from './core.ts'
import type { Reservation } from './service.ts'
import { filterTools } from './tool-filter.ts'

export function keepNetworksApart(ctx: Context, core: Core): void {
  function foreignTo(agent: Agent): Reservation[] {
    const conversation = core.reservations.size > 0 && core.conversationOf(agent)
    if (!conversation) return []
    const { network, terms } = conversation
    const isOpen = (reservation: Reservation): boolean =>
      reservation.network === network || terms.shareToolsOf.has(reservation.network)
    return [...core.reservations].filter(reservation => !isOpen(reservation))
  }

  filterTools(ctx, (agent, toolName) => {
    const owner = ownerOf(toolName, core.reservations)
    if (!owner || !foreignTo(agent).includes(owner)) return undefined
    return `${toolName} belongs to another network. The operator can share it with shareToolsOf: [${owner.network}].`
  })

  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const assembly = await next()
    const hidden = agent ? foreignTo(agent).flatMap(reservation => reservation.sections ?? []) : []
    return { ...assembly, sections: assembly.sections.filter(section => !hidden.includes(section.name)) }
  })
}

/** The longest prefix wins, since one row's tool names may begin with another's. */
function ownerOf(toolName: string, reservations: Set<Reservation>): Reservation | undefined {
  let best: { owner?: Reservation; length: number } = { length: 0 }
  for (const owner of reservations) {
    for (const prefix of owner.toolPrefixes) {
      if (prefix.length > best.length && toolName.startsWith(prefix)) best = { owner, length: prefix.length }
    }
  }
  return best.owner
}
