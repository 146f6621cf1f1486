// What a peer may send to the gateway. The gateway is closed source, so these follow what OrgX's own peers send.
import * as z from 'zod'

export const PLUGIN_ID = 'orgx-deepseek-harness-plugin'
export const DRIVER = 'deepseek_harness'

const Time = z.iso.datetime()
const Count = z.int().nonnegative()
const Summary = z.string().min(1).max(2000)

const result = {
  outcome_kind: z.enum(['awaiting_review', 'blocked', 'abandoned', 'shipped']),
  started_at: Time,
  completed_at: Time,
  tokens_used: Count,
  cost_estimate_cents: Count,
  provider: z.literal('other'),
  source_sub_type: z.literal('api_key'),
  source_driver: z.literal(DRIVER),
}

export const Receipt = z.strictObject({
  ...result,
  first_response_at: Time.nullable(),
  saved_estimate_cents: Count,
  metadata: z.record(z.string(), z.unknown()).optional(),
})
export type Receipt = z.infer<typeof Receipt>

const Step = z.strictObject({
  kind: z.enum(['file_edit', 'tool_call', 'chat', 'skill_fire']),
  summary: Summary.refine(text => text.isWellFormed(), 'is cut inside a character'),
  evidence_ref: z.string().nullish(),
})
export type Step = z.infer<typeof Step>

const run_id = z.string()
export const PeerFrame = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('task.started'), run_id, started_at: Time, session_handle: z.string().optional() }),
  z.strictObject({ kind: z.literal('task.step'), run_id, step: Step }),
  z.strictObject({ kind: z.literal('task.completed'), run_id, ...result, first_response_at: Time.optional() }),
  z.strictObject({ kind: z.literal('task.failed'), run_id, reason: Summary, recoverable: z.boolean() }),
])
export type PeerFrame = z.infer<typeof PeerFrame>

export const Presence = z.strictObject({
  workspace_id: z.uuid(),
  plugin_id: z.literal(PLUGIN_ID),
  installation_id: z.string().min(1).max(160),
  host_platform: z.string(),
  drivers_installed: z.tuple([z.literal(DRIVER)]),
  gateway_version: z.string().regex(/^\d+\.\d+\.\d+/),
  protocol_version: z.literal(1),
  subscription_active: z.boolean(),
  metadata: z.strictObject({
    runtime: z.literal('deepseek-harness'),
    runtime_online: z.boolean(),
    transport_online: z.boolean(),
    dispatch_ready: z.boolean(),
    auth_status: z.string(),
    durable_receipt_outbox: z.boolean(),
    probe_version: z.string().optional(),
    queue_depth: Count,
  }),
})
export type Presence = z.infer<typeof Presence>

export const Licence = z.strictObject({
  workspace_id: z.uuid(),
  plugin_name: z.literal('@useorgx/deepseek-harness-plugin'),
  version: z.string(),
  manifest_fingerprint: z.string(),
  signature: z.string(),
})

const upTo = (length: number): z.ZodString => z.string().min(1).max(length)

export const AttentionRequest = z
  .strictObject({
    initiative_id: z.uuid(),
    attention_kind: z.enum(['question', 'permission', 'approval', 'recovery']),
    idempotency_key: upTo(120),
    source_tool: upTo(120),
    question: upTo(500),
    context: upTo(5000).optional(),
    options: z
      .array(z.strictObject({ id: upTo(120), label: upTo(500), description: upTo(2000).optional() }))
      .max(10)
      .optional(),
    response_mode: z.enum(['single_select', 'multi_select', 'free_text', 'confirmation']).optional(),
    run_id: z.uuid().optional(),
    workstream_id: z.uuid().optional(),
    correlation_id: upTo(120).optional(),
    source_client: z.literal('api').optional(),
    source_session_id: upTo(255).optional(),
    blocking: z.boolean().optional(),
    continuation: z.strictObject({ strategy: z.literal('poll'), session_handle: upTo(500).optional() }).optional(),
  })
  .refine(body => body.run_id ?? (body.correlation_id && body.source_client), 'names neither a run nor a correlation')
export type AttentionRequest = z.infer<typeof AttentionRequest>

export const Continuation = z.strictObject({
  state: z.enum(['answer_received', 'resuming', 'resumed', 'resume_failed', 'cancelled']),
  idempotency_key: upTo(180),
  session_handle: z.string().optional(),
  detail: upTo(2000).optional(),
})
