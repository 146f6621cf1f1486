// A Bot as the server knows it, and what an operator of the server can do to it.
import { randomUUID } from 'node:crypto'
import type { BcnConnection } from './connection.ts'

export interface BotRegistration {
  providerId: string
  providerBotRef: string
  mode: string
  authMode: string
}

export class BcnBot {
  readonly id: string
  name: string | undefined
  owner: string | undefined
  registration: BotRegistration | undefined
  descriptor: { summary?: string; domains?: string[]; skills?: string[]; scopes?: string[] } = {}
  /** The one valid token. A revoked Bot and a placeholder have none. */
  token: string | undefined
  /** Every token it has had, so that a test can look for them where they must not be. */
  readonly tokens: string[] = []
  /** Awaits its first connection, and gives a new token to whoever names its id. */
  isPlaceholder = false
  deliversByWebhook = false
  /** The next `bot.connect` returns a new token and retires the old one. */
  rotatesOnConnect = false
  connection: BcnConnection | undefined

  constructor(id = `bot_${randomUUID().slice(0, 8)}`) {
    this.id = id
    this.issueToken()
  }

  issueToken(): void {
    this.token = `tok-${randomUUID()}`
    this.tokens.push(this.token)
  }

  revoke(): void {
    this.token = undefined
    this.connection?.close()
  }

  /** Moves the Bot to webhook delivery. */
  kick(): void {
    this.deliversByWebhook = true
    this.connection?.send({ type: 'event', event: 'bot.kicked', payload: { reason: 'delivery_switched_to_provider' } })
    this.connection?.close()
  }

  /** The value that a registered client keeps under `BCN_BOT_SESSION`. */
  storedSession(endpoint: string): string {
    const { id: botUuid, token: botToken, name: botName, registration } = this
    return JSON.stringify({ version: 1, endpoint: `${endpoint}/`, botUuid, botToken, botName, registration })
  }
}
