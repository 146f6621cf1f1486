// The OAuth server in front of OrgX's hosted MCP. Its sign-in page consents at once.
import { createHash, randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import * as z from 'zod'
import { sendJson } from '../server/http.ts'
import type { HttpCall, StandIn } from '../server/stand-in.ts'

const SCOPES = [
  ...['decisions', 'agents', 'initiatives'].flatMap(subject => [`${subject}:read`, `${subject}:write`]),
  'memory:read',
  'offline_access',
]

const Client = z.looseObject({
  client_name: z.string(),
  redirect_uris: z.array(z.url()).min(1),
  token_endpoint_auth_method: z.literal('none'),
  grant_types: z.array(z.enum(['authorization_code', 'refresh_token'])),
  response_types: z.tuple([z.literal('code')]),
})

export interface OrgxGrant {
  clientId: string
  scope: string
  /** A refresh token stays usable until its successor is used. Using it again replaces that successor. */
  refreshTokens: { current?: string; previous?: string }
  /** How often a token was presented again, which is how two refreshers lock each other out. */
  reuses: number
  refreshes: number
  isRevoked: boolean
}

const newToken = (): string => `user-1:${randomUUID().slice(0, 8)}:${randomUUID()}`

export class OrgxOAuth {
  accessTokenSeconds = 3600
  /** Set to `false` for a person who declines. */
  consents = true
  readonly clients = new Map<string, z.infer<typeof Client>>()
  readonly grants: OrgxGrant[] = []
  readonly accessTokens = new Map<string, { expiresAtMs: number; grant?: OrgxGrant }>()
  readonly #codes = new Map<string, URLSearchParams>()

  constructor(server: StandIn) {
    for (const suffix of ['', '/mcp']) {
      server.routes.set(`GET /.well-known/oauth-protected-resource${suffix}`, (_call, response) =>
        sendJson(response, 200, {
          resource: server.url + suffix,
          authorization_servers: [server.url],
          scopes_supported: SCOPES,
          bearer_methods_supported: ['header'],
        }),
      )
    }
    server.routes.set('GET /.well-known/oauth-authorization-server', (_call, response) =>
      sendJson(response, 200, {
        issuer: server.url,
        authorization_endpoint: `${server.url}/authorize`,
        token_endpoint: `${server.url}/token`,
        registration_endpoint: `${server.url}/register`,
        revocation_endpoint: `${server.url}/token`,
        response_types_supported: ['code'],
        grant_types_supported: ['authorization_code', 'refresh_token'],
        token_endpoint_auth_methods_supported: ['client_secret_basic', 'client_secret_post', 'none'],
        code_challenge_methods_supported: ['plain', 'S256'],
      }),
    )
    server.routes.set('POST /register', (call, response) => this.#register(call, response))
    server.routes.set('GET /authorize', (call, response) => this.#authorize(call.url.searchParams, response))
    server.routes.set('POST /token', (call, response) => {
      const form = new URLSearchParams(call.body.toString())
      const grant = form.get('grant_type') === 'refresh_token' ? this.#refresh(form) : this.#exchange(form)
      if (!grant) return sendJson(response, 400, { error: 'invalid_grant', error_description: 'Invalid grant' })
      sendJson(response, 200, {
        access_token: this.issue(grant),
        token_type: 'bearer',
        expires_in: this.accessTokenSeconds,
        refresh_token: (grant.refreshTokens.current = newToken()),
        scope: grant.scope,
      })
    })
  }

  /** An access token. Without a grant it is one that a person got elsewhere. */
  issue(grant?: OrgxGrant): string {
    const token = newToken()
    this.accessTokens.set(token, { expiresAtMs: Date.now() + this.accessTokenSeconds * 1000, grant })
    return token
  }

  accepts(token: string): boolean {
    const known = this.accessTokens.get(token)
    return known !== undefined && known.expiresAtMs > Date.now() && !known.grant?.isRevoked
  }

  /** Ends every access token before its time. */
  expireAccessTokens(): void {
    for (const known of this.accessTokens.values()) known.expiresAtMs = 0
  }

  #register({ body }: HttpCall, response: ServerResponse): void {
    const client = Client.safeParse(JSON.parse(body.toString())).data
    if (!client) return sendJson(response, 400, { error: 'invalid_client_metadata' })
    const client_id = randomUUID()
    this.clients.set(client_id, client)
    sendJson(response, 201, { ...client, client_id })
  }

  #authorize(query: URLSearchParams, response: ServerResponse): void {
    const redirect = URL.parse(query.get('redirect_uri') ?? '')
    const registered = this.clients.get(query.get('client_id') ?? '')?.redirect_uris.map(uri => new URL(uri))
    // A loopback redirect may use any port.
    const isRegistered = registered?.some(
      uri => uri.hostname === redirect?.hostname && uri.pathname === redirect.pathname,
    )
    const hasPkce = query.get('code_challenge_method') === 'S256' && query.has('code_challenge')
    const scopesAreKnown = (query.get('scope') ?? '').split(' ').every(scope => SCOPES.includes(scope))
    if (!redirect || !isRegistered || !hasPkce || !scopesAreKnown || query.get('response_type') !== 'code') {
      return sendJson(response, 400, { error: 'invalid_request' })
    }
    const code = newToken()
    if (this.consents) this.#codes.set(code, query)
    const answer: Record<string, string> = this.consents ? { code } : { error: 'access_denied' }
    redirect.search = new URLSearchParams({ ...answer, state: query.get('state') ?? '' }).toString()
    response.writeHead(302, { location: redirect.href }).end()
  }

  #exchange(form: URLSearchParams): OrgxGrant | undefined {
    const code = form.get('code') ?? ''
    const asked = this.#codes.get(code)
    this.#codes.delete(code)
    const challenge = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url')
    const isSameClient = ['client_id', 'redirect_uri'].every(name => asked?.get(name) === form.get(name))
    if (!asked || !isSameClient || asked.get('code_challenge') !== challenge) return undefined
    const [clientId, scope] = [asked.get('client_id') ?? '', asked.get('scope') ?? '']
    this.grants.push({ clientId, scope, refreshTokens: {}, reuses: 0, refreshes: 0, isRevoked: false })
    return this.grants.at(-1)
  }

  #refresh(form: URLSearchParams): OrgxGrant | undefined {
    const token = form.get('refresh_token') ?? ''
    const grant = this.grants.find(({ refreshTokens }) => Object.values(refreshTokens).includes(token))
    if (!grant || grant.isRevoked || grant.clientId !== form.get('client_id')) return undefined
    if (token === grant.refreshTokens.previous) grant.reuses++
    grant.refreshTokens.previous = token
    grant.refreshes++
    return grant
  }
}
