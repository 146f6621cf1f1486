// One MCP server's address and token. A request that the server turned away unread is sent again here.
import { setTimeout as sleep } from 'node:timers/promises'
import { LinkError, Redactor } from '@workhitch/dsh-link'
import { type Egress, refusalOf } from '@workhitch/dsh-link/net'
import { McpError, type McpFailure } from './mcp-error.ts'

/** A longer wait is the caller's to make, so that nobody sits out an hour inside one tool call. */
const MAX_WAIT_MS = 5000
const DEFAULT_RETRY_AFTER_MS = 60_000
const FAILURES: Record<number, McpFailure> = { 401: 'unauthorized', 403: 'forbidden', 429: 'rate-limited' }

export interface BearerToken {
  /** Asked before every request, so it can refresh a token that is about to expire. */
  current(): string | Promise<string>
  /** Asked after a 401, perhaps by several requests at once. If `current` then differs, the request is repeated. */
  renew?(refused: string): Promise<void>
}

export interface EndpointOptions {
  /** Used as given. A `token` in its query is masked like the bearer token. */
  url: URL
  egress: Pick<Egress, 'fetch'>
  token?: BearerToken
}

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE'
  headers: Record<string, string>
  body?: string
  signal: AbortSignal
}

export interface HttpAnswer {
  response: Response
  /** Masks the request's tokens, which a server may echo. */
  redactor: Redactor
}

export class Endpoint {
  readonly #options: EndpointOptions
  /** Servers count requests for each token, so a new token need not wait. */
  #limit: { token: string | undefined; untilMs: number } | undefined
  #masking: { token: string | undefined; redactor: Redactor } | undefined

  constructor(options: EndpointOptions) {
    this.#options = options
  }

  get host(): string {
    return this.#options.url.host
  }

  /** Resolves with a 2xx answer. */
  async send(request: HttpRequest): Promise<HttpAnswer> {
    const source = this.#options.token
    const token = await source?.current()
    try {
      return await this.#sendWith(token, request)
    } catch (error) {
      if (!(error instanceof McpError)) throw error
      if (error.reason === 'rate-limited') return this.#sendWith(token, request)
      if (error.reason !== 'unauthorized' || !token) throw error
      await source?.renew?.(token)
      const renewed = await source?.current()
      if (renewed === token) throw error
      return this.#sendWith(renewed, request)
    }
  }

  async #sendWith(token: string | undefined, request: HttpRequest): Promise<HttpAnswer> {
    const { url, egress } = this.#options
    await this.#awaitLimit(token, request.signal)
    const redactor = this.#redactorFor(token)
    const headers = { ...request.headers, ...(token && { authorization: `Bearer ${token}` }) }
    const response = await egress.fetch(url, { ...request, headers })
    if (response.ok) return { response, redactor }

    const refusal = await refusalOf(url, response, redactor)
    const { status, retryAfterMs = DEFAULT_RETRY_AFTER_MS } = refusal
    if (status === 429) this.#limit = { token, untilMs: performance.now() + retryAfterMs }
    const isSessionLost = 'mcp-session-id' in headers && (status === 404 || status === 409)
    const named = status === 403 && refusal.isPage ? undefined : FAILURES[status]
    const reason = isSessionLost ? 'session-lost' : (named ?? (status < 500 ? 'refused' : 'unanswered'))
    throw new McpError(reason, refusal, status)
  }

  #redactorFor(token: string | undefined): Redactor {
    if (this.#masking && this.#masking.token === token) return this.#masking.redactor
    const redactor = new Redactor()
    for (const secret of [token ?? '', ...this.#options.url.searchParams.getAll('token')]) redactor.add(secret)
    this.#masking = { token, redactor }
    return redactor
  }

  async #awaitLimit(token: string | undefined, signal: AbortSignal): Promise<void> {
    const retryAfterMs = this.#limit && this.#limit.token === token ? this.#limit.untilMs - performance.now() : 0
    if (retryAfterMs <= 0) return
    if (retryAfterMs <= MAX_WAIT_MS) return sleep(Math.ceil(retryAfterMs), undefined, { signal })
    const cause = `${this.host} takes no more requests for ${Math.ceil(retryAfterMs / 1000)} s (HTTP 429)`
    throw new McpError('rate-limited', new LinkError(cause, { retryAfterMs }), 429)
  }
}
