// The two events of a community that matter here. Any other, or one in another shape, is passed over.
import * as z from 'zod'

const Quoted = z.object({ from_id: z.number(), text: z.string() })
/** An odd quote or attachment is left out, and does not cost the sender their message. */
const Message = Quoted.extend({
  peer_id: z.number(),
  conversation_message_id: z.number(),
  attachments: z.array(z.object({ type: z.string() })).catch([]),
  reply_message: Quoted.optional().catch(undefined),
  fwd_messages: z.array(Quoted).catch([]),
  /** Marks VK's own notice, such as that someone has joined the chat. */
  action: z.unknown().optional(),
})
const Press = z.object({ user_id: z.number(), peer_id: z.number(), event_id: z.string(), payload: z.unknown() })
const Event = z.object({ event_id: z.string(), group_id: z.number() })

export const Update = z.discriminatedUnion('type', [
  Event.extend({ type: z.literal('message_new'), object: z.object({ message: Message }) }),
  Event.extend({ type: z.literal('message_event'), object: Press }),
])

export type Message = z.output<typeof Message>
export type Press = z.output<typeof Press>
export type NewMessage = Extract<z.output<typeof Update>, { type: 'message_new' }>
