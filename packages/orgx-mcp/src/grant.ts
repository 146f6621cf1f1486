// The stored sign-in. It is ours alone: refreshing a grant that another program holds would lock that program out.
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js'
import { currentProfile, readCredential, reloadCredentials, writeCredential } from '@workhitch/dsh-host'
import { LinkError, withDeadline } from '@workhitch/dsh-link'
import * as z from 'zod'
import { GRANT } from './config.ts'

const DEFAULT_LIFETIME_SECONDS = 3600
const MAX_REFRESH_MARGIN_MS = 5 * 60_000
const LOCK_POLL_MS = 25
const LOCK_TIMEOUT_MS = 25_000

const Grant = z.looseObject({
  /** The origin of the MCP server. Its tokens go nowhere else. */
  server: z.string(),
  tokenEndpoint: z.url(),
  /** Each sign-in registers a client, so this tells one sign-in from the next. */
  clientId: z.string(),
  accessToken: z.string(),
  refreshToken: z.string(),
  refreshAtMs: z.number(),
  expiresAtMs: z.number(),
})
export type Grant = z.infer<typeof Grant>

export function signInRemedy(ctx: Context): string {
  const profile = `--profile ${currentProfile(ctx).name}`
  return `Sign in with "workhitch login orgx ${profile}", or with: dsh plugin ${profile} exec orgx-deepseek-harness-login`
}

export function withTokens(client: Pick<Grant, 'server' | 'tokenEndpoint' | 'clientId'>, tokens: OAuthTokens): Grant {
  if (!tokens.refresh_token) throw new LinkError('OrgX granted no refresh token: allow offline access when you sign in')
  const lifetimeMs = (tokens.expires_in ?? DEFAULT_LIFETIME_SECONDS) * 1000
  const expiresAtMs = Date.now() + lifetimeMs
  const refreshAtMs = expiresAtMs - Math.min(MAX_REFRESH_MARGIN_MS, lifetimeMs / 2)
  return { ...client, accessToken: tokens.access_token, refreshToken: tokens.refresh_token, refreshAtMs, expiresAtMs }
}

export async function readGrant(ctx: Context): Promise<Grant | undefined> {
  const stored = await readCredential(ctx, GRANT)
  try {
    return stored ? Grant.parse(JSON.parse(stored)) : undefined
  } catch {
    throw new LinkError(`the credential ${GRANT} is damaged`, { remedy: signInRemedy(ctx), fatal: true })
  }
}

/** Call it under {@link holdingGrant}. */
export function writeGrant(ctx: Context, grant: Grant): Promise<void> {
  return writeCredential(ctx, GRANT, JSON.stringify(grant))
}

/** Runs while no other process of this DSH home can change the grant, and with their last change in view. */
export async function holdingGrant<Result>(
  ctx: Context,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  // Node 22 warns about SQLite, which a run that refreshes nothing need not see.
  const { tryLock } = await import('@workhitch/dsh-host/lock')
  const folder = join(currentProfile(ctx).home, 'workhitch')
  await mkdir(folder, { recursive: true, mode: 0o700 })
  const deadline = { from: 'the process that is refreshing the OrgX sign-in', timeoutMs: LOCK_TIMEOUT_MS, signal }
  const release = await withDeadline(deadline, async waiting => {
    for (;;) {
      const unlock = tryLock(join(folder, 'orgx-grant.lock'))
      if (unlock) return unlock
      await sleep(LOCK_POLL_MS, undefined, { signal: waiting })
    }
  })
  try {
    await reloadCredentials(ctx)
    return await work()
  } finally {
    release()
  }
}
