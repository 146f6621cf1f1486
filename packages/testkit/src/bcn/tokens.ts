// Onboarding tokens: unpadded base64url of a JSON payload followed by its 32-byte HMAC.
import { createHmac, randomBytes } from 'node:crypto'
import { z } from 'zod'

const SIGNATURE_BYTES = 32
const LIFETIME_SECONDS = 21_600
const PURPOSE = 'provider_bot_registration'

const common = { id: z.string().regex(/^human_.+/), exp: z.int().refine(exp => exp > Date.now() / 1000) }
const TokenPayload = z.discriminatedUnion('v', [
  z.object({ v: z.literal(1), ...common }),
  z.object({
    v: z.literal(2),
    ...common,
    purpose: z.literal(PURPOSE),
    provider_id: z.string().trim().min(1),
    allowed_modes: z
      .array(z.enum(['plugin', 'gateway']))
      .min(1)
      .refine(modes => new Set(modes).size === modes.length),
    auth_mode: z.string().optional(),
  }),
])
export type TokenPayload = z.infer<typeof TokenPayload>

export const DEFAULT_PROVIDER_ID = 'prv_1'

/** Each method takes payload fields to override, such as `{ exp: 1 }`; `undefined` removes one. */
export class OnboardingTokens {
  readonly #secret = randomBytes(32)

  legacy(fields: object = {}): string {
    const exp = Math.floor(Date.now() / 1000) + LIFETIME_SECONDS
    const payload = Buffer.from(JSON.stringify({ v: 1, id: 'human_ada', exp, ...fields }))
    return Buffer.concat([payload, this.#sign(payload)]).toString('base64url')
  }

  scoped(fields: object = {}): string {
    const scope = { provider_id: DEFAULT_PROVIDER_ID, allowed_modes: ['plugin'], auth_mode: 'static_bearer' }
    return this.legacy({ v: 2, purpose: PURPOSE, ...scope, ...fields })
  }

  /** The payload of a valid token that this server signed. */
  verify(token: string): TokenPayload | undefined {
    const bytes = Buffer.from(token, 'base64url')
    const payload = bytes.subarray(0, -SIGNATURE_BYTES)
    if (bytes.toString('base64url') !== token || !this.#sign(payload).equals(bytes.subarray(payload.length))) return
    return TokenPayload.safeParse(JSON.parse(payload.toString())).data
  }

  #sign(payload: Buffer): Buffer {
    return createHmac('sha256', this.#secret).update(payload).digest()
  }
}
