import { isCredentialName } from '@workhitch/dsh-host'
import { parseEndpoint } from '@workhitch/dsh-link'
import { list, parseRow, text } from '@workhitch/dsh-link/settings'
import * as z from 'zod'
import { type Config, DEFAULT_TOKEN_REF } from './config.ts'

/** The server takes no longer message. */
export const SERVER_MESSAGE_BYTES = 64 * 1024 * 1024
/** Sums of such waits still fit a timer. */
const DAY_MS = 86_400_000

const credentialName = z.string().refine(isCredentialName, 'must name a credential, in letters, digits and _')
const whole = (min: number, max: number): z.ZodType<number> => z.coerce.number().int().min(min).max(max)

export const schema = z
  .strictObject({
    enabled: z.boolean().optional(),
    endpoint: z.string().optional(),
    botName: text.default('DeepSeek Harness Bot'),
    summary: text.optional(),
    domains: list.default([]),
    skills: list.default([]),
    scopes: list.default([]),
    onboardingTokenRef: credentialName.default(DEFAULT_TOKEN_REF),
    botSessionRef: credentialName.default('BCN_BOT_SESSION'),
    connectionTimeoutMs: whole(1000, DAY_MS).default(10_000),
    heartbeatIntervalMs: whole(1000, DAY_MS).default(30_000),
    reconnectInitialMs: whole(100, DAY_MS).default(1000),
    reconnectMaxMs: whole(1000, DAY_MS).default(30_000),
    allowedRanges: list.default([]),
    maxFrameBytes: whole(4096, SERVER_MESSAGE_BYTES).default(16 * 1024 * 1024),
  } satisfies Record<keyof Config, unknown>)
  .refine(row => row.reconnectMaxMs >= row.reconnectInitialMs, {
    path: ['reconnectMaxMs'],
    error: 'is below reconnectInitialMs',
  })

export type Settings = Omit<z.output<typeof schema>, 'endpoint'> & { endpoint: URL | undefined }

export function parseSettings(given: Config, row: string): Settings {
  const data = parseRow(schema, given, row)
  return { ...data, endpoint: data.endpoint === undefined ? undefined : endpointOf(data.endpoint) }
}

/** People also paste the socket's own address. */
function endpointOf(typed: string): URL {
  const endpoint = parseEndpoint(typed, 'endpoint (BCN_ENDPOINT)')
  return endpoint.pathname.endsWith('/ws/bot/') ? new URL('../..', endpoint) : endpoint
}
