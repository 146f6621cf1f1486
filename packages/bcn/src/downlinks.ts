// What BCN sends. Producers differ in which optional fields they leave out or set to null.
import * as z from 'zod'

const Id = z.string().trim().min(1).max(1024)
const OptionalText = z.string().nullish()

/** Loose, because the model is shown what the server knows about the group. */
const SessionContext = z.looseObject({
  from: OptionalText,
  from_bot_id: OptionalText,
  message: OptionalText,
  group_type: OptionalText,
  recipient_role: OptionalText,
  routing_mode: OptionalText,
})

const Attachment = z.object({ file_name: OptionalText, url: OptionalText })

export const ChatMessage = z.object({
  bcs_session_id: Id,
  session_key: OptionalText,
  bcs_group_id: OptionalText,
  message: z.object({ content: z.array(z.object({ type: z.string(), text: OptionalText, url: OptionalText })) }),
  channel: z.looseObject({ actor_id: OptionalText, source: OptionalText }).nullish(),
  session_context: SessionContext.nullish(),
  idempotency_key: z.string().max(1024).nullish(),
  timeout_ms: z.number().nullish(),
  attachments: z.array(Attachment).nullish(),
  tags: z.array(z.unknown()).nullish(),
})
export type ChatMessage = z.infer<typeof ChatMessage>

export const ChatAbort = z.object({ session_key: Id, run_id: z.string().min(1) })
export type ChatAbort = z.infer<typeof ChatAbort>

export const ChatHistory = z.object({
  session_key: Id,
  bcs_session_id: OptionalText,
  limit: z.int().nonnegative().nullish(),
  before: z.number().nullish(),
})
export type ChatHistory = z.infer<typeof ChatHistory>

const Values = z.array(z.string()).nullish()

export const InteractionResolve = z.object({
  runId: z.string().min(1),
  interactionId: Id,
  kind: z.string(),
  decision: z.unknown().optional(),
  action: OptionalText,
  answers: z.record(z.string(), z.object({ values: Values, customValues: Values })).nullish(),
})
export type InteractionResolve = z.infer<typeof InteractionResolve>
