// The gateway's HTTP side. Only this file holds the key.
import { LinkError } from '@workhitch/dsh-link'
import { type Egress, HttpRefusal, type LiveSocket } from '@workhitch/dsh-link/net'
import { API_KEY, PROTOCOL_VERSION } from './identity.ts'

const TIMEOUT_MS = 10_000
/** Above the core's limit on a message, so that a long task ends as `blocked` and does not cost the socket. */
const MAX_FRAME_BYTES = 32 * 1024 * 1024
/** The characters that a WebSocket subprotocol may hold. */
const KEY_FORM = /^[\w!#$%&'*+.^`|~-]+$/
const FINAL_STATUSES = [400, 404, 410, 413, 422]

export interface PostOptions {
  signal?: AbortSignal
  idempotencyKey?: string
}

export class Gateway {
  readonly #baseUrl: URL
  readonly #egress: Egress
  readonly #readKey: () => Promise<string | undefined>

  constructor(baseUrl: URL, egress: Egress, readKey: () => Promise<string | undefined>) {
    this.#baseUrl = baseUrl
    this.#egress = egress
    this.#readKey = readKey
  }

  /** A path that starts with a slash drops the base URL's path, as OrgX's own clients do for it. */
  async post(path: string, body: object, { signal, idempotencyKey }: PostOptions): Promise<Buffer> {
    const headers = {
      authorization: `Bearer ${await this.#key()}`,
      'content-type': 'application/json',
      ...(idempotencyKey && { 'idempotency-key': idempotencyKey.replaceAll(/[^!-~]/gu, encodeURIComponent) }),
    }
    const request = { method: 'POST', headers, body: JSON.stringify(body), timeoutMs: TIMEOUT_MS, signal }
    return this.#egress.read(new URL(path, this.#baseUrl), request)
  }

  async get(path: string, signal: AbortSignal): Promise<unknown> {
    const headers = { authorization: `Bearer ${await this.#key()}` }
    return this.#egress.json(new URL(path, this.#baseUrl), { headers, timeoutMs: TIMEOUT_MS, signal })
  }

  async openSocket(query: Record<string, string>, pingIntervalMs: number, signal: AbortSignal): Promise<LiveSocket> {
    const url = new URL(`/api/v1/gateway/stream?${new URLSearchParams(query).toString()}`, this.#baseUrl)
    const protocols = [`orgx.v${PROTOCOL_VERSION}`, `bearer.${await this.#key()}`]
    const limits = { timeoutMs: TIMEOUT_MS, pingIntervalMs, maxMessageBytes: MAX_FRAME_BYTES }
    return this.#egress.openSocket(url, { protocols, signal, ...limits })
  }

  /** Resolves with the gateway's reason if no retry can deliver the receipt. A passing failure throws. */
  async postReceipt(runId: string, receipt: object, signal?: AbortSignal): Promise<{ refusal?: string }> {
    try {
      await this.post(`/api/v1/runs/${encodeURIComponent(runId)}/receipt`, receipt, { signal, idempotencyKey: runId })
      return {}
    } catch (error) {
      if (!(error instanceof HttpRefusal)) throw error
      // Another terminal result has won, which settles the run too.
      if (error.status === 409 && error.body.includes('"run_already_terminal"')) return {}
      if (isFinal(error)) return { refusal: error.message }
      throw error
    }
  }

  async #key(): Promise<string> {
    const key = await this.#readKey()
    if (key && KEY_FORM.test(key)) return key
    const cause = key ? `${API_KEY} holds a character that no gateway key has` : `${API_KEY} is not set`
    throw new LinkError(cause, { remedy: KEY_REMEDY, fatal: true })
  }
}

export const KEY_REMEDY = `Set ${API_KEY} to an oxk_ key with the scopes gateway:drive and plugin:heartbeat, and ORGX_WORKSPACE_ID and ORGX_INSTALLATION_ID to the ids that came with it`

/** A page that is not JSON comes from something in front of the gateway, and may pass. */
export function isFinal({ status, body }: HttpRefusal): boolean {
  return FINAL_STATUSES.includes(status) && body.trimStart().startsWith('{')
}
