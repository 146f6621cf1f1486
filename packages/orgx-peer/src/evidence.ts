// Whether this worker could really carry out a task. A key that is merely present proves nothing.
import type { Context } from '@deepseek-ai/cordis'
import { deepSeekAccount, readCredential } from '@workhitch/dsh-host'
import { describeError, withDeadline } from '@workhitch/dsh-link'
import { readBody } from '@workhitch/dsh-link/net'
import type {} from '@workhitch/dsh-orgx-mcp'
import * as z from 'zod'
import type { Settings } from './settings.ts'

const PROBE_TIMEOUT_MS = 5000
const MAX_BALANCE_BYTES = 64 * 1024
/** 45 s at the default pace. */
const HEARTBEATS_PER_PROBE = 3
const NO_BALANCE_ENDPOINT = 'If the provider has no /user/balance, set checkBalance: false on the row'
const Funded = z.object({ is_available: z.literal(true) })

/** `code` is the heartbeat's `auth_status`. */
export interface Lack {
  code: string
  cause: string
  remedy: string
}

export class Evidence {
  readonly #ctx: Context
  readonly #settings: Settings
  #probe: { account: string; lack: Lack | undefined; untilMs: number } | undefined

  constructor(ctx: Context, settings: Settings) {
    this.#ctx = ctx
    this.#settings = settings
  }

  /** Undefined if nothing is lacking. */
  async gather(signal: AbortSignal): Promise<Lack | undefined> {
    return (await this.#ofProvider(signal)) ?? this.#ofMcp()
  }

  async #ofMcp(): Promise<Lack | undefined> {
    const mcp = this.#ctx.get('orgx-mcp')
    if (!mcp) {
      const remedy = 'Add @workhitch/dsh-orgx-mcp to the profile'
      return { code: 'mcp_probe_failed', cause: "the profile has none of OrgX's MCP tools", remedy }
    }
    const {
      state,
      cause,
      remedy = 'Set ORGX_MCP_ACCESS_TOKEN, or sign in with orgx-deepseek-harness-login',
    } = mcp.status
    if (state === 'ready') return undefined
    if (!(await mcp.hasCredential())) return { code: 'mcp_credential_missing', cause: 'MCP has no token', remedy }
    const code = state === 'connecting' ? UNVERIFIED : 'mcp_probe_failed'
    return { code, cause: `MCP lists no tools${cause ? ` (${cause})` : ' yet'}`, remedy }
  }

  async #ofProvider(signal: AbortSignal): Promise<Lack | undefined> {
    const { checkBalance, provider, presenceIntervalMs } = this.#settings
    if (!checkBalance) return undefined
    const account = deepSeekAccount(this.#ctx, provider)
    if (!account) {
      const cause = "the model provider is not DeepSeek's, so its key cannot be checked"
      return { code: 'provider_probe_unavailable', cause, remedy: 'Set checkBalance: false on the row' }
    }
    const { baseUrl, keyName } = account
    const key = await readCredential(this.#ctx, keyName)
    if (!key) return { code: 'provider_credential_missing', cause: `${keyName} is not set`, remedy: `Set ${keyName}` }
    const probed = `${baseUrl} ${key}`
    if (this.#probe?.account !== probed || performance.now() >= this.#probe.untilMs) {
      const lack = await probeBalance(baseUrl, key, keyName, signal)
      this.#probe = { account: probed, lack, untilMs: performance.now() + HEARTBEATS_PER_PROBE * presenceIntervalMs }
    }
    return this.#probe.lack
  }
}

/** MCP's first attempt is still under way. */
export const UNVERIFIED = 'credentials_unverified'

/** It uses DSH's own `fetch`, so that it takes the route of the model calls that it vouches for. */
async function probeBalance(
  baseUrl: string,
  key: string,
  keyName: string,
  signal: AbortSignal,
): Promise<Lack | undefined> {
  const empty = {
    code: 'provider_balance_unavailable',
    cause: 'the model provider reports no balance',
    remedy: 'Top up the account',
  }
  try {
    return await withDeadline({ from: 'the model provider', timeoutMs: PROBE_TIMEOUT_MS, signal }, async probing => {
      const headers = { authorization: `Bearer ${key}`, accept: 'application/json' }
      const response = await fetch(`${baseUrl.replace(/\/$/, '')}/user/balance`, {
        headers,
        redirect: 'error',
        signal: probing,
      })
      const body = await readBody(response, MAX_BALANCE_BYTES)
      if (response.status === 401 || response.status === 403) {
        return {
          code: 'provider_auth_rejected',
          cause: `the model provider refuses ${keyName}`,
          remedy: 'Replace the key',
        }
      }
      if (response.status === 402) return empty
      if (!response.ok) throw new Error(`HTTP ${response.status}`)
      return Funded.safeParse(JSON.parse(body.toString())).success ? undefined : empty
    })
  } catch (error) {
    signal.throwIfAborted()
    return {
      code: 'provider_probe_failed',
      cause: `the balance check failed (${describeError(error)})`,
      remedy: NO_BALANCE_ENDPOINT,
    }
  }
}
