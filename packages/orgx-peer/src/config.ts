import type { Context } from '@deepseek-ai/cordis'
import type { Work, WorkSettings } from '@workhitch/dsh-core'
import { DEEPSEEK_PROVIDER, launchVariable, type LenientConfig, lenientConfig, typedValues } from '@workhitch/dsh-host'
import { API_KEY } from './identity.ts'

const DESCRIPTIONS = {
  baseUrl: "The gateway. Empty means ORGX_BASE_URL, or else OrgX's own.",
  workspaceId: 'The OrgX workspace. Empty means ORGX_WORKSPACE_ID.',
  installationId: 'The id that was issued with the key. Empty means ORGX_INSTALLATION_ID.',
  workspaceRoot: 'The folder in which every run must lie. Empty means ORGX_WORKSPACE_ROOT.',
  hostAccessAck: 'Accept that tasks run on this machine as this user, as ORGX_DEEPSEEK_HOST_ACCESS_ACK=1 does.',
  checkBalance: "Take work only while DeepSeek's balance endpoint accepts the key and reports a balance.",
  presenceIntervalMs: 'The time between heartbeats.',
  allowedRanges: 'Addresses and CIDR ranges that the gateway may have besides public ones.',
}

export const VARIABLES = {
  baseUrl: 'ORGX_BASE_URL',
  workspaceId: 'ORGX_WORKSPACE_ID',
  installationId: 'ORGX_INSTALLATION_ID',
  workspaceRoot: 'ORGX_WORKSPACE_ROOT',
} as const

export type Config = LenientConfig<typeof DESCRIPTIONS> & WorkSettings
export const Config = lenientConfig(DESCRIPTIONS)

/** The row's values, with gaps filled from the launch environment. */
export function givenValues(ctx: Context, config: Config): Config {
  const fromEnvironment = Object.entries(VARIABLES).map(([key, variable]) => [key, launchVariable(ctx, variable)])
  const model = launchVariable(ctx, 'ORGX_DEEPSEEK_HARNESS_MODEL')
  return {
    ...(Object.fromEntries(fromEnvironment) as Config),
    ...(model && { model, provider: DEEPSEEK_PROVIDER }),
    ...typedValues(config),
  }
}

export function isConfigured(ctx: Context, given: Config): boolean {
  return Boolean(given.workspaceId ?? given.installationId ?? given.workspaceRoot ?? launchVariable(ctx, API_KEY))
}

export function workOf(config: Config, { provider, model }: Config): Work {
  return { settings: { ...config, provider, model }, givesEachRunItsCwd: true }
}
