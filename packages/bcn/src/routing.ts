// Whom a run has asked to answer next. It is kept from the `bcs_route` call until the run's final is delivered.
import type { BcnNetwork } from './run-data.ts'
import { Shelf } from './shelf.ts'

export const MAX_RESPONDERS = 20
const MAX_REASON_LENGTH = 500

/** The `routing` field of a final. */
export interface Routing {
  responders: { type: 'bot'; value: string }[]
  mode: 'required'
  reason: string
  include_self: false
}

/** By run id. */
export function openRoutings(network: BcnNetwork): Shelf<Routing> {
  const routings = new Shelf<Routing>(network.cursors, 'routing')
  for (const runId of routings.keys()) if (!network.findRun(runId)) routings.delete(runId)
  return routings
}

export function extendRouting(earlier: Routing | undefined, botIds: string[], reason: string): Routing {
  const ids = new Set([...(earlier?.responders ?? []).map(responder => responder.value), ...botIds])
  if (ids.size > MAX_RESPONDERS) throw new Error(`INVALID_PARAMS: one reply can go to ${MAX_RESPONDERS} Bots at most.`)
  const reasons = [...new Set([earlier?.reason, reason.trim()].filter(Boolean))].join('; ')
  return {
    responders: Array.from(ids, value => ({ type: 'bot', value })),
    mode: 'required',
    reason: reasons.slice(0, MAX_REASON_LENGTH).toWellFormed(),
    include_self: false,
  }
}
