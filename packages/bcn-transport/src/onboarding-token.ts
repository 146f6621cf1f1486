// Reads an onboarding token before it is sent: a Bot made from an unsuitable one could never connect.
import * as z from 'zod'
import { parseJson } from './json.ts'

const SIGNATURE_BYTES = 32
const MAX_TOKEN_LENGTH = 16_384

const holder = z.object({ id: z.string().regex(/^human_.+/), exp: z.int().min(0).max(8e12) })
const claimsSchema = z.discriminatedUnion('v', [
  holder.extend({ v: z.literal(1) }),
  holder.extend({
    v: z.literal(2),
    purpose: z.literal('provider_bot_registration'),
    provider_id: z.string().refine(id => id !== '' && id === id.trim()),
    allowed_modes: z.array(z.string()),
    auth_mode: z.string().nullish(),
  }),
])

export type TokenVerdict =
  | { kind: 'legacy' }
  | { kind: 'provider'; providerId: string; owner: string }
  | { kind: 'unusable'; fault: string }

/** Only the server can check the signature. */
export function judgeOnboardingToken(token: string, nowMs: number): TokenVerdict {
  const unusable = (fault: string): TokenVerdict => ({ kind: 'unusable', fault })
  const bytes = Buffer.from(token.slice(0, MAX_TOKEN_LENGTH), 'base64url')
  const payload = bytes.subarray(0, -SIGNATURE_BYTES).toString()
  const claims = bytes.toString('base64url') === token ? parseJson(claimsSchema, payload) : undefined
  if (!claims) return unusable('is not a whole BCN onboarding token')
  if (claims.exp * 1000 <= nowMs) return unusable(`expired at ${new Date(claims.exp * 1000).toISOString()}`)
  if (claims.v === 1) return { kind: 'legacy' }
  if (!claims.allowed_modes.includes('plugin')) return unusable('is for a Provider that does not allow the plugin mode')
  if (claims.auth_mode !== 'static_bearer') return unusable('is for a Provider whose auth mode is not static_bearer')
  return { kind: 'provider', providerId: claims.provider_id, owner: claims.id }
}
