// Exchanges an onboarding token for a Bot. The server gives its token once, so all that can fail is checked before.
import { randomUUID } from 'node:crypto'
import { LinkError } from '@workhitch/dsh-link'
import { HttpRefusal } from '@workhitch/dsh-link/net'
import * as z from 'zod'
import { type BotSession, CREDENTIALS, filled } from './bot-store.ts'
import { parseJson } from './json.ts'
import { judgeOnboardingToken, type TokenVerdict } from './onboarding-token.ts'
import type { Server } from './server.ts'

/** An answer that comes too late leaves a Bot that nobody can use, so registration waits longer than other calls. */
const PATIENCE = 3

const pendingSchema = z.object({
  providerId: filled,
  owner: filled,
  endpoint: filled,
  botName: filled,
  providerBotRef: filled,
})
type Pending = z.output<typeof pendingSchema>

const botSchema = z.object({ bot_name: filled, bot_uuid: filled, bot_token: filled, registration: z.null().optional() })
const refusalSchema = z.object({ error: z.string() })

/** Once sent, it is not given up for a stop: the Bot exists by then, and its token must be saved. */
export async function register(server: Server, stopping: AbortSignal): Promise<BotSession> {
  const { endpoint, settings, store } = server
  const { token, verdict } = await usableToken(server)
  checkBotName(settings.botName)
  await store.checkWritable()
  const pending = verdict.kind === 'provider' ? await pendingIdentity(server, verdict) : undefined
  stopping.throwIfAborted()

  const scope = pending && { mode: 'plugin', provider_bot_ref: pending.providerBotRef }
  const query = new URLSearchParams({ token, 'bot-name': settings.botName, ...scope })
  const answer = await server.egress
    .json(new URL(`register?${query.toString()}`, endpoint), {
      method: 'POST',
      headers: { accept: 'application/json' },
      timeoutMs: PATIENCE * settings.connectionTimeoutMs,
    })
    .catch(async (error: unknown) => {
      throw await explain(server, error, pending)
    })
  const session = sessionFrom(answer, endpoint, pending)
  server.addSecret(session.botToken)
  await store.saveSession(session)
  return session
}

export async function usableToken(server: Server): Promise<{ token: string; verdict: TokenVerdict }> {
  const { settings, store } = server
  const token = await store.onboardingToken()
  if (token) server.addSecret(token)
  const verdict = token ? judgeOnboardingToken(token, Date.now()) : undefined
  if (!token || !verdict || verdict.kind === 'unusable') {
    const fault = verdict?.kind === 'unusable' ? verdict.fault : 'is not set, and no Bot is stored'
    throw fatal(`the onboarding token ${settings.onboardingTokenRef} ${fault}`, await store.howToSetToken())
  }
  return { token, verdict }
}

export function checkBotName(botName: string): void {
  if (!/^.{2,64}$/su.test(botName)) {
    throw fatal("the Bot's name must have 2 to 64 characters", 'change botName (BCN_BOT_NAME)')
  }
}

/** Stored before the call and reused after it, so that a lost answer ends in a 409 and not in a second Bot. */
async function pendingIdentity(
  { endpoint, settings, store }: Server,
  { providerId, owner }: Pick<Pending, 'providerId' | 'owner'>,
): Promise<Pending> {
  const wanted = { providerId, owner, endpoint: endpoint.href, botName: settings.botName }
  const text = await store.readNote('REGISTRATION')
  if (text === undefined) {
    const pending = { ...wanted, providerBotRef: `dsh-${randomUUID()}` }
    await store.writeNote('REGISTRATION', JSON.stringify(pending))
    return pending
  }
  const pending = parseJson(pendingSchema, text)
  const changed = (Object.keys(wanted) as (keyof typeof wanted)[]).filter(key => pending?.[key] !== wanted[key])
  if (pending && changed.length === 0) return pending
  throw fatal(
    `an earlier registration was begun with another ${changed.join(', ')}`,
    `go back to those settings, or to register a new Bot, remove ${store.nameOf('REGISTRATION')} from ${CREDENTIALS}`,
  )
}

function sessionFrom(answer: unknown, endpoint: URL, pending: Pending | undefined): BotSession {
  const registration =
    pending &&
    ({
      providerId: pending.providerId,
      providerBotRef: pending.providerBotRef,
      mode: 'plugin',
      authMode: 'static_bearer',
    } as const)
  const expected = registration
    ? botSchema.extend({
        registration: z.object({
          provider_id: z.literal(registration.providerId),
          provider_bot_ref: z.literal(registration.providerBotRef),
          mode: z.literal(registration.mode),
          auth_mode: z.literal(registration.authMode),
          webhook_url: z.null().optional(),
          effective_webhook_url: z.null().optional(),
        }),
      })
    : botSchema
  const { data: bot, error } = expected.safeParse(answer)
  if (!bot) {
    // Fatal, because each retry might make another Bot.
    throw fatal(
      `the answer to the registration has a wrong ${error.issues[0]?.path.join('.') || 'shape'}`,
      'check that endpoint (BCN_ENDPOINT) is a BCN server, and restart DSH',
    )
  }
  const { bot_uuid: botUuid, bot_token: botToken, bot_name: botName } = bot
  return { version: 1, endpoint: endpoint.href, botUuid, botToken, botName, ...(registration && { registration }) }
}

async function explain({ store }: Server, error: unknown, pending: Pending | undefined): Promise<unknown> {
  if (!(error instanceof HttpRefusal)) return error
  if (error.status === 409 && pending) {
    return fatal(
      `BCN already has the Bot ${pending.providerBotRef}, and does not give out its token again`,
      `ask the Provider's operator for it, or to register a new Bot, remove ${store.nameOf('REGISTRATION')} from ${CREDENTIALS}`,
    )
  }
  // Without BCN's error body the status is a gateway's, and may pass. So may a 404, during a deployment.
  const isFinal = [400, 401, 403, 410, 413, 422].includes(error.status) && parseJson(refusalSchema, error.body)
  return isFinal ? fatal(`the registration was refused: ${error.message}`, await store.howToSetToken()) : error
}

function fatal(cause: string, remedy: string): LinkError {
  return new LinkError(cause, { remedy, fatal: true })
}
