// The two heartbeats: presence, which decides whether the gateway dispatches here, and the licence.
import { dshVersion } from '@workhitch/dsh-host'
import { describeError } from '@workhitch/dsh-link'
import manifest from '../package.json' with { type: 'json' }
import type { Lack } from './evidence.ts'
import type { Gateway } from './gateway.ts'
import { DRIVER, LICENSED_NAME, PLUGIN_ID, PROTOCOL_VERSION } from './identity.ts'
import type { Settings } from './settings.ts'

const HOUR_MS = 3_600_000
const WEEK_MS = 7 * 24 * HOUR_MS

export interface Presence {
  isOnline: boolean
  lack: Lack | undefined
  takesWork: boolean
  openRuns: number
}

export class Heartbeats {
  /** Why the last licence heartbeat failed. The gateway dispatches regardless. */
  licenceFault: string | undefined
  readonly #gateway: Gateway
  readonly #settings: Settings
  #licenceDueAtMs = 0

  constructor(gateway: Gateway, settings: Settings) {
    this.#gateway = gateway
    this.#settings = settings
  }

  async sendPresence({ isOnline, lack, takesWork, openRuns }: Presence, signal: AbortSignal): Promise<void> {
    const presence = {
      workspace_id: this.#settings.workspaceId,
      plugin_id: PLUGIN_ID,
      installation_id: this.#settings.installationId,
      host_platform: process.platform,
      drivers_installed: [DRIVER],
      gateway_version: manifest.version,
      protocol_version: PROTOCOL_VERSION,
      subscription_active: !lack,
      metadata: {
        runtime: 'deepseek-harness',
        // The core starts a network only once DSH is up.
        runtime_online: true,
        transport_online: isOnline,
        dispatch_ready: isOnline && !lack && takesWork,
        auth_status: lack?.code ?? 'authenticated',
        durable_receipt_outbox: true,
        probe_version: await dshVersion(),
        queue_depth: openRuns,
      },
    }
    await this.#gateway.post('api/v1/gateway/heartbeat', presence, { signal })
  }

  async sendLicenceIfDue(signal: AbortSignal): Promise<void> {
    if (Date.now() < this.#licenceDueAtMs) return
    this.licenceFault = await this.sendLicence(signal).then(() => undefined, describeError)
    this.#licenceDueAtMs = Date.now() + (this.licenceFault ? HOUR_MS : WEEK_MS)
  }

  async sendLicence(signal?: AbortSignal): Promise<void> {
    const licence = {
      workspace_id: this.#settings.workspaceId,
      plugin_name: LICENSED_NAME,
      version: manifest.version,
      manifest_fingerprint: '',
      signature: '',
    }
    await this.#gateway.post('api/v1/licenses/heartbeat', licence, { signal })
  }
}
