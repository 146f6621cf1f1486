// What the panel may ask. Every request is answered with all that the panel shows.
import Schema from '@deepseek-ai/schemastery'
import type { Operator, OutboxSummary, RunSummary, Status } from '@workhitch/dsh-core'

const RECENT_RUNS = 20
const OUTBOX_ENTRIES = 50

export type PanelRequest =
  | { action: 'read' }
  | { action: 'pause' | 'resume'; network: string }
  | { action: 'cancel' | 'retryDelivery' | 'dropDelivery'; number: number }

export interface Snapshot {
  status: Status
  /** Runs that have ended, the latest ending first. */
  recentRuns: RunSummary[]
  outbox: OutboxSummary[]
  /** The worker's clock, against which the times in here are read. */
  nowMs: number
}

const PanelRequest = Schema.union([
  Schema.object({ action: Schema.const('read').required() }),
  Schema.object({ action: Schema.union(['pause', 'resume']).required(), network: Schema.string().required() }),
  Schema.object({
    action: Schema.union(['cancel', 'retryDelivery', 'dropDelivery']).required(),
    number: Schema.natural().required(),
  }),
]).required() as Schema<unknown, PanelRequest>

export function answerPanel(operator: Operator, payload: unknown): Snapshot {
  carryOut(operator, PanelRequest(payload))
  const recentRuns = operator.runs({ byEnding: true, limit: RECENT_RUNS })
  return { status: operator.status(), recentRuns, outbox: operator.outbox(OUTBOX_ENTRIES), nowMs: Date.now() }
}

function carryOut(operator: Operator, request: PanelRequest): void {
  switch (request.action) {
    case 'read':
      return
    case 'pause':
    case 'resume':
      return operator[request.action](request.network)
    default:
      return operator[request.action](request.number)
  }
}
