// Who gets which tools. Only the network and the role count: no name and no message text is ever looked at.
import type { Run } from '@workhitch/dsh-core'
import type { Declaration } from './service.ts'

/** For whom an agent works at this moment. */
export type Caller =
  | { kind: 'local'; isSubagent: boolean }
  /** Between two runs there is no `run`, and so no role. */
  | { kind: 'remote'; isSubagent: boolean; network: string; run?: Run; sharesToolsOf(network: string): boolean }

export function isFor({ roles, network, subagents = false, local = false }: Declaration, caller: Caller): boolean {
  if (caller.isSubagent && !subagents) return false
  if (caller.kind === 'local') return local
  // A role means something only on the network that gave it.
  if (network !== undefined && network !== caller.network) return roles === 'any' && caller.sharesToolsOf(network)
  const role = caller.run?.role
  return roles === 'any' || (role !== undefined && roles.includes(role))
}

/** The caller's declarations, those that win a tool's name first: its own network's, and then the older. */
export function declarationsFor(all: Iterable<Declaration>, caller: Caller): Declaration[] {
  const isBorrowed = ({ network }: Declaration): number =>
    Number(caller.kind === 'remote' && network !== undefined && network !== caller.network)
  return [...all].filter(one => isFor(one, caller)).sort((one, other) => isBorrowed(one) - isBorrowed(other))
}

/** A name that one run would get from both. */
export function clashOf(first: Declaration, second: Declaration): string | undefined {
  const shareNetwork = first.network === undefined || second.network === undefined || first.network === second.network
  const shareRole =
    first.roles === 'any' || second.roles === 'any' || first.roles.some(role => second.roles.includes(role))
  if (!shareNetwork || !shareRole) return undefined
  return first.tools.find(tool => second.tools.some(other => other.name === tool.name))?.name
}
