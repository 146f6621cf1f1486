// The row's keys. DSH stops on a row that fails its schema, so this one takes any value and `settings.ts` judges it.
import type { Context } from '@deepseek-ai/cordis'
import { launchVariable, type LenientConfig, lenientConfig, typedValues } from '@workhitch/dsh-host'

export const DEFAULT_TOKEN_REF = 'BCN_ONBOARDING_TOKEN'

const DESCRIPTIONS = {
  enabled: 'Unset, the Bot is on once an endpoint, a name or an onboarding token is given.',
  endpoint: 'The BCN server. Empty means BCN_ENDPOINT, or else the one that the Bot was registered with.',
  botName: 'The name to register under. Empty means BCN_BOT_NAME.',
  summary: 'What the Bot does, for discovery.',
  domains: 'Its domains, for discovery.',
  skills: 'Its skills, for discovery.',
  scopes: 'Its scopes, for discovery.',
  onboardingTokenRef: 'The credential that holds the onboarding token.',
  botSessionRef: 'The credential in which the Bot Session is kept.',
  connectionTimeoutMs: 'The wait for an answer from the server.',
  heartbeatIntervalMs: 'The time between heartbeats.',
  reconnectInitialMs: 'The first wait before reconnecting.',
  reconnectMaxMs: 'The longest wait before reconnecting.',
  allowedRanges: 'Addresses and CIDR ranges that the endpoint may have besides public ones.',
  maxFrameBytes: 'The largest frame, in either direction.',
}

export type Config = LenientConfig<typeof DESCRIPTIONS>
export const Config = lenientConfig(DESCRIPTIONS)

/** The row's values as they were meant: trimmed, blanks left out, and gaps filled from the launch environment. */
export function givenValues(ctx: Context, config: Config): Config {
  const given = typedValues(config)
  given.endpoint ??= launchVariable(ctx, 'BCN_ENDPOINT')
  given.botName ??= launchVariable(ctx, 'BCN_BOT_NAME')
  return given
}

export function isConfigured(ctx: Context, given: Config): boolean {
  if (given.enabled !== undefined) return given.enabled !== false
  const tokenRef = typeof given.onboardingTokenRef === 'string' ? given.onboardingTokenRef : DEFAULT_TOKEN_REF
  return (given.endpoint ?? given.botName ?? launchVariable(ctx, tokenRef)) !== undefined
}
