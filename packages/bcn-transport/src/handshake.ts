// `bot.connect`, and what each of the server's ways of saying no asks of the operator.
import { LinkError } from '@workhitch/dsh-link'
import * as z from 'zod'
import { type BotSession, filled } from './bot-store.ts'
import type { ResponseFrame, ServerError } from './frames.ts'
import { encodeJson } from './json.ts'
import type { Server } from './server.ts'

export const CONNECT_ID = 'connect'
const PROTOCOL_VERSION = 3
/** The server offers its native `bcs_*` coordination only to the kinds that it knows. */
const CLIENT_KIND = 'deepseek-harness-channel-bcn'

const identitySchema = z.object({ bot_uuid: filled, token: filled, is_new: z.boolean().catch(false) })
const protocolSchema = z.object({
  protocol_version: z.literal(PROTOCOL_VERSION),
  capabilities: z.object({ unified_run_events: z.literal(true), canonical_session_id: z.literal(true) }),
})
const webhookKickSchema = z.object({ reason: z.literal('delivery_switched_to_provider') })

export interface Admission {
  session: BotSession
  /** The server did not know the token, and made the Bot anew. */
  isNew: boolean
}

export function connectFrame({ botUuid, botToken }: BotSession): Buffer {
  const params = { bot_id: botUuid, token: botToken, protocol_version: PROTOCOL_VERSION, client_kind: CLIENT_KIND }
  return encodeJson({ type: 'req', id: CONNECT_ID, method: 'bot.connect', params })
}

/** Judges the answer to `bot.connect`. A new token is saved before this resolves. */
export async function admit(server: Server, stored: BotSession, answer: ResponseFrame): Promise<Admission> {
  if (!answer.ok) throw await refusal(server, stored, answer.error)
  const { data: identity } = identitySchema.safeParse(answer.payload)
  if (!identity) throw new LinkError('the answer to bot.connect names no Bot and token')
  server.addSecret(identity.token)
  if (identity.bot_uuid !== stored.botUuid) {
    throw new LinkError(`the stored token belongs to the Bot ${identity.bot_uuid}, not to ${stored.botUuid}`, {
      remedy: await howToRecover(server, stored),
      fatal: true,
    })
  }
  const session = { ...stored, botToken: identity.token }
  // Before the next check, since the old token is already worthless.
  if (session.botToken !== stored.botToken) await server.store.saveSession(session)
  if (!protocolSchema.safeParse(answer.payload).success) throw outdatedServer()
  return { session, isNew: identity.is_new }
}

export function kicked(payload: unknown): LinkError {
  return webhookKickSchema.safeParse(payload).success
    ? movedToWebhook()
    : new LinkError('the server sent the Bot away (bot.kicked)')
}

async function refusal(server: Server, session: BotSession, { code, message }: ServerError): Promise<LinkError> {
  if (code === 'bot_delivery_is_provider') return movedToWebhook()
  if (code === 'unsupported_protocol_version') return outdatedServer()
  // The server may still hold this worker's own dead socket, so this one is retried.
  if (code === 'already_connected') {
    return new LinkError(`the Bot ${session.botUuid} is already connected`, {
      remedy: 'wait for the server to drop the old socket; a second worker or row needs a botSessionRef of its own',
    })
  }
  if (message.includes('is already registered')) {
    return new LinkError(`the server no longer accepts the token of the Bot ${session.botUuid}: it was revoked`, {
      remedy: await howToRecover(server, session),
      fatal: true,
    })
  }
  return new LinkError(`bot.connect was refused (${code}): ${message}`)
}

async function howToRecover({ settings, store }: Server, session: BotSession): Promise<string> {
  const anew = await store.howToStartAnew(session.registration !== undefined)
  return `put this Bot's current token into botToken of ${settings.botSessionRef}; or, ${anew}`
}

function movedToWebhook(): LinkError {
  return new LinkError("the Bot's messages now go to its Provider's webhook", {
    remedy: 'switch the Bot back to plugin delivery in BCN, then restart DSH',
    fatal: true,
  })
}

function outdatedServer(): LinkError {
  return new LinkError(`the server does not speak version ${PROTOCOL_VERSION} of the Bot protocol`, {
    remedy: 'upgrade the BCN server, then restart DSH',
    fatal: true,
  })
}
