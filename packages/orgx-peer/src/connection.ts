// One connection's life: a heartbeat that is not ready, the socket, heartbeats while it is open, and one to say offline.
import { EventEmitter, once } from 'node:events'
import {
  Alarm,
  type Attempt,
  describeError,
  keepConnected,
  type KeptLink,
  LinkError,
  type LinkStatus,
} from '@workhitch/dsh-link'
import type { LiveSocket } from '@workhitch/dsh-link/net'
import { type Evidence, type Lack, UNVERIFIED } from './evidence.ts'
import type { Gateway } from './gateway.ts'
import { Heartbeats, type Presence } from './heartbeats.ts'
import { DRIVER, PLUGIN_ID } from './identity.ts'
import { asFatal } from './refusals.ts'
import type { Settings } from './settings.ts'

const NETWORK_REMEDY = 'Check ORGX_BASE_URL and the network'
/** DSH gives all disposers 5 s together. */
const GOODBYE_MS = 2000

export interface ConnectionListener {
  /** `isReachable` is about HTTP, which receipts and questions need, and which can outlast the socket. */
  onStatus(status: LinkStatus, isReachable: boolean): void
  onSocket(socket: LiveSocket): void
  onText(text: string): void
  load(): Pick<Presence, 'takesWork' | 'openRuns'>
}

export class Connection {
  readonly #gateway: Gateway
  readonly #settings: Settings
  readonly #evidence: Evidence
  readonly #listener: ConnectionListener
  readonly #heartbeats: Heartbeats
  readonly #link: KeptLink
  readonly #nextHeartbeat = new Alarm()
  readonly #events = new EventEmitter<{ open: [LiveSocket] }>().setMaxListeners(0)
  #socket: LiveSocket | undefined
  #linkStatus: LinkStatus = { state: 'connecting' }
  #lack: Lack | undefined
  #isReachable = false
  #heartbeatFault: unknown

  constructor(gateway: Gateway, settings: Settings, evidence: Evidence, listener: ConnectionListener) {
    this.#gateway = gateway
    this.#settings = settings
    this.#evidence = evidence
    this.#listener = listener
    this.#heartbeats = new Heartbeats(gateway, settings)
    this.#link = keepConnected({
      connect: attempt => this.#connect(attempt).catch((error: unknown) => Promise.reject(asFatal(error) ?? error)),
      onStatus: status => {
        this.#linkStatus = status
        this.#report()
      },
      remedy: NETWORK_REMEDY,
      // Each attempt begins with a heartbeat, so presence keeps its pace while the socket is down.
      backoff: { initialMs: 500, maxMs: settings.presenceIntervalMs },
    })
  }

  /** The socket, while it is open. */
  get socket(): LiveSocket | undefined {
    return this.#socket?.isOpen ? this.#socket : undefined
  }

  async whenOpen(signal: AbortSignal): Promise<LiveSocket> {
    return this.socket ?? (await once(this.#events, 'open', { signal }))[0]
  }

  /** Sends a heartbeat, which every valid key may do. */
  proveKey(signal: AbortSignal): Promise<void> {
    return this.#sendPresence(signal)
  }

  evidenceChanged(): void {
    this.#nextHeartbeat.ring()
  }

  keyChanged(): void {
    this.#link.retryNow()
  }

  stop(): Promise<void> {
    void this.socket?.close(1000, 'client closing')
    return this.#link.stop()
  }

  async #connect(attempt: Attempt): Promise<void> {
    const { signal } = attempt
    const { workspaceId, installationId, presenceIntervalMs } = this.#settings
    while ((await this.#evidence.gather(signal))?.code === UNVERIFIED && !signal.aborted) {
      await this.#nextHeartbeat.wait(presenceIntervalMs, signal)
    }
    await this.#beat(signal)
    await this.#heartbeats.sendLicenceIfDue(signal)
    const query = { workspace_id: workspaceId, plugin_id: PLUGIN_ID, drivers: DRIVER, installation_id: installationId }
    const socket = await this.#gateway.openSocket(query, presenceIntervalMs, signal)
    const closed = new AbortController()
    void socket.closed.then(() => closed.abort())
    try {
      this.#socket = socket
      this.#listener.onSocket(socket)
      this.#events.emit('open', socket)
      socket.onText(utf8 => this.#listener.onText(utf8.toString()))
      await this.#keepBeating(attempt, AbortSignal.any([signal, closed.signal]))
      throw await socket.closed
    } finally {
      await socket.close(1000, 'client closing')
      await this.#sendPresence(AbortSignal.timeout(GOODBYE_MS)).catch(() => {})
    }
  }

  async #keepBeating(attempt: Attempt, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const error = await this.#beat(signal).catch((thrown: unknown) => thrown)
      if (signal.aborted) return
      if (asFatal(error)) throw error
      this.#heartbeatFault = error
      attempt.ready()
      this.#report()
      await this.#heartbeats.sendLicenceIfDue(signal)
      const retryAfterMs = (error instanceof LinkError && error.retryAfterMs) || 0
      if (retryAfterMs) await new Alarm().wait(retryAfterMs, signal)
      else await this.#nextHeartbeat.wait(this.#settings.presenceIntervalMs, signal)
    }
  }

  async #beat(signal: AbortSignal): Promise<void> {
    this.#lack = await this.#evidence.gather(signal)
    await this.#sendPresence(signal)
  }

  async #sendPresence(signal: AbortSignal): Promise<void> {
    const presence = { isOnline: this.socket !== undefined, lack: this.#lack, ...this.#listener.load() }
    try {
      await this.#heartbeats.sendPresence(presence, signal)
      this.#isReachable = true
    } catch (error) {
      this.#isReachable = false
      throw error
    } finally {
      if (this.#linkStatus.state !== 'ready') this.#report()
    }
  }

  #report(): void {
    this.#listener.onStatus(this.#status(), this.#isReachable)
  }

  #status(): LinkStatus {
    if (this.#linkStatus.state !== 'ready') return this.#linkStatus
    if (this.#heartbeatFault) {
      return {
        state: 'retrying',
        cause: `the heartbeat failed: ${describeError(this.#heartbeatFault)}`,
        remedy: NETWORK_REMEDY,
      }
    }
    if (this.#lack) {
      const { code, cause, remedy } = this.#lack
      // A key that stops working is no reason to end the peer's command, and with it the runs under way.
      return {
        state: code.endsWith('_missing') ? 'failed' : 'retrying',
        cause: `it takes no work, because ${cause}`,
        remedy,
      }
    }
    const { licenceFault } = this.#heartbeats
    if (!licenceFault) return { state: 'ready' }
    return {
      state: 'ready',
      cause: `the licence heartbeat failed: ${licenceFault}`,
      remedy: "Check the workspace's plugin licence",
    }
  }
}
