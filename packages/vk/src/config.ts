// The row's keys and variables. DSH stops on a row that fails its schema, so `settings.ts` judges the values.
import type { Context } from '@deepseek-ai/cordis'
import type { WorkSettings } from '@workhitch/dsh-core'
import { launchVariable, type LenientConfig, lenientConfig, readCredential, typedValues } from '@workhitch/dsh-kit'
import pLimit, { type LimitFunction } from 'p-limit'

const DESCRIPTIONS = {
  apiUrl: "The API's origin. Empty means VK_API_URL, or else VK's own.",
  allowedRanges: 'Addresses and CIDR ranges that the servers may have besides public ones.',
}

export type Config = LenientConfig<typeof DESCRIPTIONS> & WorkSettings
export const Config = lenientConfig(DESCRIPTIONS)

export interface Row {
  id: string
  /** With gaps filled from the launch environment. */
  given: Config & { allowFrom: string[] }
  /** They begin with the row's id, so that a further row cannot answer for the same community by accident. */
  variables: { community: string; user: string; allowFrom: string }
  /** VK counts by token, so the driver and the tools share these. */
  callsPerSecond: { community: LimitFunction; user: LimitFunction }
}

export function describeRow(ctx: Context, id: string, config: Config): Row {
  const stem = id.toUpperCase().replaceAll(/\W|^(?=\d)/g, '_')
  const variables = { community: `${stem}_GROUP_TOKEN`, user: `${stem}_USER_TOKEN`, allowFrom: `${stem}_ALLOW_FROM` }
  const typed = typedValues(config)
  // People copy an id as VK shows it: `id42`, `@id42`, or the address of the page.
  const allowFrom = String(typed.allowFrom ?? launchVariable(ctx, variables.allowFrom) ?? '')
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map(user => user.replace(/^(?:.*vk\.(?:com|ru)\/|@)?id(\d+)\/?$/i, '$1'))
  const callsPerSecond = { community: pLimit(20), user: pLimit(3) }
  return { id, variables, callsPerSecond, given: { apiUrl: launchVariable(ctx, 'VK_API_URL'), ...typed, allowFrom } }
}

export async function isConfigured(ctx: Context, { given, variables }: Row): Promise<boolean> {
  return given.allowFrom.length > 0 || (await readCredential(ctx, variables.community)) !== undefined
}
