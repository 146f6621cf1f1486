// The attention endpoints: a peer raises a decision, polls it, and reports how the run went on.
import { randomUUID } from 'node:crypto'
import { sendJson } from '../server/http.ts'
import type { OrgxGateway } from './gateway.ts'
import { AttentionRequest, Continuation } from './wire.ts'

const PATH = '/api/client/live/attention'

export class Decision {
  readonly id = randomUUID()
  readonly request: AttentionRequest
  /** The continuation states that the peer has reported. */
  readonly states: string[] = []
  question: Record<string, unknown> = { resolved: false }

  constructor(request: AttentionRequest) {
    this.request = request
  }

  /** Answers with the options whose labels match. */
  choose(...labels: (string | RegExp)[]): void {
    const ids = labels.map(label => {
      const option = this.request.options?.find(candidate => candidate.label.match(label))
      if (!option) throw new Error(`The decision has no option "${label.toString()}"`)
      return option.id
    })
    this.resolve({ resolution_context: { selected_option_ids: ids } })
  }

  resolve(fields: Record<string, unknown>): void {
    this.question = { resolved: true, ...fields }
  }
}

export function serveAttention(gateway: OrgxGateway): void {
  const byKey = new Map<string, Decision>()

  function open(request: AttentionRequest): Decision {
    const decision = new Decision(request)
    byKey.set(request.idempotency_key, decision)
    gateway.runs.get(request.run_id ?? request.correlation_id ?? '')?.decisions.push(decision)
    gateway.route(`GET ${PATH}/${decision.id}`, undefined, (_body, response) =>
      sendJson(response, 200, { question: decision.question }),
    )
    gateway.route(`POST ${PATH}/${decision.id}`, Continuation, ({ state }, response) => {
      decision.states.push(state)
      sendJson(response, 200, { ok: true })
    })
    return decision
  }

  gateway.route(`POST ${PATH}`, AttentionRequest, (request, response) =>
    sendJson(response, 200, { decision_id: (byKey.get(request.idempotency_key) ?? open(request)).id }),
  )
}
