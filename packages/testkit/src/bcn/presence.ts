// `bot.connect` and `bot.status`.
import { z } from 'zod'
import { BcnBot } from './bot.ts'
import type { BcnConnection } from './connection.ts'
import { DispatchError, parseOrRefuse, RequestError, unsigned } from './frames.ts'
import type { BcnServer } from './server.ts'

const ConnectParams = z.object({
  bot_id: z.string().nullish(),
  token: z.string().nullish(),
  protocol_version: unsigned.nullish(),
  client_kind: z.string().nullish(),
})
const StatusParams = z.object({
  status: z.enum(['idle', 'busy', 'error']).optional(),
  dynamic_summary: z.string().nullish(),
  load: z.number().nullish(),
})

export function servePresence(server: BcnServer): void {
  server.methods.set('bot.connect', (connection, params) => connect(server, connection, params))
  server.methods.set('bot.status', (connection, params) => {
    parseOrRefuse(StatusParams, params, 'bot.status params')
    server.botOf(connection)
    return { updated: true }
  })
}

function connect(server: BcnServer, connection: BcnConnection, rawParams: unknown): object {
  const params = parseOrRefuse(ConnectParams, rawParams, 'bot.connect params')
  const version = params.protocol_version ?? 2
  if (connection.bot) throw new RequestError('already_connected', 'This socket is already connected', true)
  if (version < 1 || version > 3) throw new RequestError('unsupported_protocol_version', `No version ${version}`)

  const known = server.botWithToken(params.token)
  const bot = known ?? admitStranger(server, params.bot_id)
  if (bot.deliversByWebhook) throw new RequestError('bot_delivery_is_provider', 'The Bot uses a webhook', true)
  if (bot.connection) throw new RequestError('already_connected', `Bot ${bot.id} is already connected`, true)
  if (bot.rotatesOnConnect || bot.isPlaceholder) bot.issueToken()
  bot.rotatesOnConnect = bot.isPlaceholder = false
  bot.connection = connection
  connection.bot = bot
  connection.protocolVersion = version

  const isV3 = version === 3
  return {
    is_new: !known,
    token: bot.token,
    bot_uuid: bot.id,
    protocol_version: version,
    min_supported_version: 1,
    capabilities: { unified_run_events: isV3, tool_result_task_intent: false, canonical_session_id: isV3 },
    env: { BCN_BOT_UUID: bot.id, BCN_BOT_TOKEN: bot.token },
  }
}

/** A client whose token is unknown gets a new Bot, unless it names one that is taken. */
function admitStranger(server: BcnServer, id: string | null | undefined): BcnBot {
  if (id === '' || id?.startsWith('human_')) throw new DispatchError(`Invalid bot_id "${id}"`)
  const named = server.bots.find(bot => bot.id === id)
  if (named?.isPlaceholder) return named
  if (named) throw new DispatchError(`Bot ${named.id} is already registered`)
  const bot = new BcnBot(id ?? undefined)
  server.bots.push(bot)
  return bot
}
