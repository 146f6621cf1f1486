// Browser sign-in with PKCE, as a client that is registered for this one grant.
import type { Context } from '@deepseek-ai/cordis'
import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  registerClient,
  startAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js'
import { withDeadline } from '@workhitch/dsh-link'
import { Callback } from './callback.ts'
import type { Config } from './config.ts'
import { type Grant, holdingGrant, withTokens, writeGrant } from './grant.ts'
import { oauthFetch } from './oauth-fetch.ts'
import { resolveSettings, type Settings } from './settings.ts'

/** The person can grant fewer. */
const SCOPE =
  'decisions:read decisions:write agents:read agents:write initiatives:read initiatives:write memory:read offline_access'
/** As long as OrgX keeps a sign-in open. */
const TIMEOUT_MS = 20 * 60_000

export interface SignInOptions {
  /** Sends the person to OrgX's page. */
  openBrowser(url: URL): void | Promise<void>
  /** As on the `orgx-mcp` row. */
  config?: Config
  /** Of the loopback redirect, for a browser that reaches it through a tunnel. By default any free one. */
  port?: number
  signal?: AbortSignal
}

export async function signIn(ctx: Context, options: SignInOptions): Promise<void> {
  const settings = resolveSettings(ctx, 'orgx-mcp', options.config ?? {})
  const callback = new Callback()
  try {
    await withDeadline({ from: 'the browser', timeoutMs: TIMEOUT_MS, signal: options.signal }, async signal => {
      const grant = await obtainGrant(settings, callback, options, signal)
      await holdingGrant(ctx, signal, () => writeGrant(ctx, grant))
    })
  } finally {
    callback.close()
  }
}

async function obtainGrant(
  { url, egress }: Settings,
  callback: Callback,
  options: SignInOptions,
  signal: AbortSignal,
): Promise<Grant> {
  const fetchFn = oauthFetch(egress, signal)
  const resource = url.origin + url.pathname
  const found = await discoverOAuthServerInfo(resource, { fetchFn })
  const { authorizationServerUrl: server, authorizationServerMetadata: metadata } = found
  if (!metadata) throw new Error(`${url.host} offers no OAuth sign-in: check ORGX_MCP_URL`)

  const redirectUrl = await callback.listen(options.port ?? 0)
  const clientMetadata = {
    client_name: 'Workhitch for DeepSeek Harness',
    redirect_uris: [redirectUrl],
    token_endpoint_auth_method: 'none',
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
  }
  const clientInformation = await registerClient(server, { metadata, clientMetadata, fetchFn })
  const client = { metadata, clientInformation, resource }
  const request = { ...client, redirectUrl, scope: SCOPE, state: callback.state }
  const { authorizationUrl, codeVerifier } = await startAuthorization(server, request)
  if (!/^https?:$/.test(authorizationUrl.protocol))
    throw new Error(`${url.host} names a sign-in page that is no web page`)
  await options.openBrowser(authorizationUrl)

  const proof = { authorizationCode: await callback.code(), codeVerifier, redirectUri: redirectUrl }
  const tokens = await exchangeAuthorization(server, { ...client, ...proof, fetchFn })
  const clientId = clientInformation.client_id
  return withTokens({ server: url.origin, tokenEndpoint: metadata.token_endpoint, clientId }, tokens)
}
