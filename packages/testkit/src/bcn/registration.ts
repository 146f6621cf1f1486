// `POST /register` and `POST /bots/onboard`.
import { z } from 'zod'
import { sendJson } from '../server/http.ts'
import type { HttpCall } from '../server/stand-in.ts'
import type { BotRegistration } from './bot.ts'
import { parseJson } from './frames.ts'
import type { BcnServer } from './server.ts'
import type { TokenPayload } from './tokens.ts'

type Answer = [status: number, body: object]

const refusal = (status: number, error: string, message: string): Answer => [status, { error, message }]

const labels = z.array(z.string()).optional()
const Descriptor = z.object({
  name: z.string(),
  summary: z.string().optional(),
  domains: labels,
  skills: labels,
  scopes: labels,
})

export function serveRegistration(server: BcnServer): void {
  server.routes.set('POST /register', (call, response) =>
    sendJson(response, ...register(server, call.url.searchParams), { 'cache-control': 'no-store' }),
  )
  server.routes.set('POST /bots/onboard', (call, response) => sendJson(response, ...onboard(server, call)))
}

function register(server: BcnServer, query: URLSearchParams): Answer {
  const token = query.get('token')
  const name = (query.get('bot-name') ?? query.get('bot_name'))?.trim()
  if (!token) return refusal(400, 'bad_request', 'token is required')
  if (!name || !/^.{2,64}$/su.test(name)) return refusal(400, 'bad_request', 'bot-name must have 2 to 64 characters')
  const payload = server.tokens.verify(token)
  if (!payload) return refusal(401, 'unauthorized', 'the token is invalid or has expired')
  const registration = payload.v === 2 ? scopedRegistration(server, payload, query) : undefined
  if (Array.isArray(registration)) return registration

  const bot = server.addBot({ name, owner: payload.id, registration })
  const scope = registration && {
    provider_id: registration.providerId,
    provider_bot_ref: registration.providerBotRef,
    mode: registration.mode,
    auth_mode: registration.authMode,
    webhook_url: null,
    effective_webhook_url: null,
  }
  return [200, { bot_name: name, bot_uuid: bot.id, bot_token: bot.token, registration: scope }]
}

function scopedRegistration(
  server: BcnServer,
  token: TokenPayload & { v: 2 },
  query: URLSearchParams,
): BotRegistration | Answer {
  const providerId = token.provider_id
  const providerBotRef = query.get('provider_bot_ref') ?? ''
  const mode = token.allowed_modes.find(allowed => allowed === query.get('mode'))
  if (!mode) return refusal(400, 'invalid_request', 'the token does not allow this mode')
  if (!/^[\w.:-]{1,128}$/.test(providerBotRef)) return refusal(400, 'invalid_request', 'bad provider_bot_ref')
  if (mode === 'plugin' && query.has('webhook_url')) return refusal(400, 'invalid_request', 'a plugin has no webhook')

  const provider = server.providers.get(providerId)
  if (!provider) return refusal(404, 'not_found', 'no such Provider')
  if (provider.disabled) return refusal(403, 'forbidden', 'the Provider is disabled')
  const { authMode } = provider
  if ((token.auth_mode ?? authMode) !== authMode) return refusal(400, 'invalid_request', 'auth_mode is stale')
  const isTaken = server.bots.some(
    ({ registration }) => registration?.providerId === providerId && registration.providerBotRef === providerBotRef,
  )
  if (isTaken) return refusal(409, 'conflict', 'provider_bot_ref is already registered')
  return { providerId, providerBotRef, mode, authMode }
}

function onboard(server: BcnServer, { headers, body }: HttpCall): Answer {
  const token = headers['x-bcs-bot-token']?.toString() ?? /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1]
  const bot = server.botWithToken(token)
  if (!bot) return refusal(401, 'unauthorized', 'unknown Bot token')
  if (!headers['content-type']?.startsWith('application/json')) return refusal(415, 'bad_request', 'expected JSON')
  const parsed = Descriptor.safeParse(parseJson(body.toString()))
  if (!parsed.success) return refusal(422, 'bad_request', z.prettifyError(parsed.error))

  // An empty value keeps the old one, so nothing can be cleared.
  const { name, ...fields } = parsed.data
  bot.name = name || bot.name
  Object.assign(bot.descriptor, Object.fromEntries(Object.entries(fields).filter(([, value]) => value?.length)))
  return [200, { bot_uuid: bot.id, onboarded: true, name: bot.name, binding_results: {}, unbound: [] }]
}
