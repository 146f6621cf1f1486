// The bearer token of each request: the one that the operator gave, or else the sign-in's, refreshed in time.
import type { Context } from '@deepseek-ai/cordis'
import { refreshAuthorization } from '@modelcontextprotocol/sdk/client/auth.js'
import { InvalidClientError, InvalidGrantError } from '@modelcontextprotocol/sdk/server/auth/errors.js'
import type { AuthorizationServerMetadata } from '@modelcontextprotocol/sdk/shared/auth.js'
import { readCredential } from '@workhitch/dsh-host'
import { LinkError } from '@workhitch/dsh-link'
import type { BearerToken } from '@workhitch/dsh-mcp-bridge'
import { ACCESS_TOKEN } from './config.ts'
import { type Grant, holdingGrant, readGrant, signInRemedy, withTokens, writeGrant } from './grant.ts'
import { oauthFetch } from './oauth-fetch.ts'
import type { Settings } from './settings.ts'

export class Tokens implements BearerToken {
  readonly #ctx: Context
  readonly #settings: Settings
  readonly #onSecret: (secret: string) => void
  readonly #closing = new AbortController()
  #refreshing: Promise<Grant> | undefined
  /** Whose token the last request carried. */
  #identity: string | undefined
  #usesGivenToken = false

  constructor(ctx: Context, settings: Settings, onSecret: (secret: string) => void) {
    this.#ctx = ctx
    this.#settings = settings
    this.#onSecret = onSecret
  }

  async current(): Promise<string> {
    this.#identity = await this.#readIdentity()
    const given = await this.#givenToken()
    this.#usesGivenToken = given !== undefined
    if (given) return given
    const grant = await this.#grant()
    if (Date.now() < grant.refreshAtMs) return grant.accessToken
    try {
      return (await this.#refresh(grant.accessToken)).accessToken
    } catch (error) {
      if (Date.now() < grant.expiresAtMs) return grant.accessToken
      throw error
    }
  }

  async renew(refused: string): Promise<void> {
    if (!this.#usesGivenToken) await this.#refresh(refused)
  }

  async isReplaced(): Promise<boolean> {
    return this.#identity !== (await this.#readIdentity())
  }

  /** A given token is never refreshed, so its refusal is final. A token that was just issued may yet be accepted. */
  explainRefusal({ message }: Error): LinkError {
    if (!this.#usesGivenToken) return new LinkError(message, { remedy: signInRemedy(this.#ctx) })
    return this.#fatal(
      `${ACCESS_TOKEN} was refused, and such a token lasts one hour (${message})`,
      'Replace it, or unset it',
    )
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await this.#refreshing?.catch(() => {})
  }

  async #readIdentity(): Promise<string | undefined> {
    return (await readCredential(this.#ctx, ACCESS_TOKEN)) ?? (await readGrant(this.#ctx).catch(() => {}))?.clientId
  }

  async #givenToken(): Promise<string | undefined> {
    const token = (await readCredential(this.#ctx, ACCESS_TOKEN))?.replace(/^Bearer\s+/i, '')
    if (token) this.#onSecret(token)
    if (!token?.startsWith('oxk_')) return token
    const cause = `${ACCESS_TOKEN} holds an oxk_ gateway key, and hosted MCP takes only OAuth access tokens`
    throw this.#fatal(cause, `Move the key to ORGX_API_KEY, and unset ${ACCESS_TOKEN}`)
  }

  async #grant(): Promise<Grant> {
    const grant = await readGrant(this.#ctx)
    if (!grant) throw this.#fatal(`${ACCESS_TOKEN} is not set, and nobody has signed in`)
    this.#onSecret(grant.accessToken)
    this.#onSecret(grant.refreshToken)
    const { origin } = this.#settings.url
    if (grant.server !== origin) throw this.#fatal(`the stored sign-in is for ${grant.server}, and not for ${origin}`)
    return grant
  }

  /** Whoever holds the lock first refreshes. The others then find a token that is not the stale one. */
  #refresh(stale: string): Promise<Grant> {
    return (this.#refreshing ??= holdingGrant(this.#ctx, this.#closing.signal, async () => {
      const grant = await this.#grant()
      if (grant.accessToken !== stale && Date.now() < grant.refreshAtMs) return grant
      // Until the new refresh token is used the old one stays good, so a crash before this write loses nothing.
      await writeGrant(this.#ctx, await this.#exchange(grant))
      return this.#grant()
    }).finally(() => (this.#refreshing = undefined)))
  }

  async #exchange(grant: Grant): Promise<Grant> {
    try {
      const tokens = await refreshAuthorization(grant.server, {
        metadata: { token_endpoint: grant.tokenEndpoint } as AuthorizationServerMetadata,
        clientInformation: { client_id: grant.clientId },
        refreshToken: grant.refreshToken,
        fetchFn: oauthFetch(this.#settings.egress, this.#closing.signal),
      })
      return withTokens(grant, tokens)
    } catch (error) {
      if (!(error instanceof InvalidGrantError || error instanceof InvalidClientError)) throw error
      throw this.#fatal('OrgX has ended the sign-in, which it does after 30 days or when it is revoked')
    }
  }

  #fatal(cause: string, firstStep?: string): LinkError {
    const remedy = [firstStep, signInRemedy(this.#ctx)].filter(Boolean).join('. ')
    return new LinkError(cause, { remedy, fatal: true })
  }
}
