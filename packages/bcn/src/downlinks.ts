// What BCN sends. Producers differ in which optional fields they leave out or set to null.
import * as z from 'zod'

const Id = z.string().trim().min(1).max(1024)
const OptionalText = z.string().nullish()

/** Loose, because the model is shown what the server knows about the group. */
const SessionContext = z.looseObject({
  from: OptionalText,
  from_bot_id: OptionalText,
  message: OptionalText,
})

export const ChatMessage = z.object({
  bcs_session_id: Id,
  session_key: OptionalText,
  bcs_group_id: OptionalText,
  message: z.object({ content: z.array(z.object({ type: z.string(), text: OptionalText })) }),
  channel: z.looseObject({ actor_id: OptionalText }).nullish(),
  session_context: SessionContext.nullish(),
  idempotency_key: z.string().max(1024).nullish(),
  timeout_ms: z.number().nullish(),
  tags: z.array(z.unknown()).nullish(),
})
export type ChatMessage = z.infer<typeof ChatMessage>

export const ChatAbort = z.object({ session_key: Id, run_id: z.string().min(1) })
export type ChatAbort = z.infer<typeof ChatAbort>
