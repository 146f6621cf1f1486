import type { Egress } from '@workhitch/dsh-link/net'
import type { BotStore } from './bot-store.ts'
import type { Settings } from './settings.ts'

/** What every exchange with the BCN server needs. */
export interface Server {
  endpoint: URL
  egress: Egress
  settings: Settings
  store: BotStore
  /** Call it with a token before the token is used. */
  addSecret(secret: string): void
}
