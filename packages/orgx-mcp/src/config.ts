import type { Context } from '@deepseek-ai/cordis'
import { launchVariable, type LenientConfig, lenientConfig, readCredential, typedValues } from '@workhitch/dsh-host'

/** The credentials' names. */
export const ACCESS_TOKEN = 'ORGX_MCP_ACCESS_TOKEN'
export const GRANT = 'ORGX_MCP_GRANT'

const DESCRIPTIONS = {
  url: "The MCP endpoint. Empty means ORGX_MCP_URL, or else OrgX's hosted one.",
  optional: 'Stay off until there is a URL, an access token or a sign-in.',
  toolCallTimeoutMs: 'The wait for the result of a tool call.',
  checkIntervalMs: 'The time between checks of an idle session. Each costs one request.',
  allowedRanges: 'Addresses and CIDR ranges that the endpoint may have besides public ones.',
}

export type Config = LenientConfig<typeof DESCRIPTIONS>
export const Config = lenientConfig(DESCRIPTIONS)

export function givenValues(ctx: Context, config: Config): Config {
  return { url: launchVariable(ctx, 'ORGX_MCP_URL'), ...typedValues(config) }
}

export async function hasCredential(ctx: Context): Promise<boolean> {
  return Boolean((await readCredential(ctx, ACCESS_TOKEN)) ?? (await readCredential(ctx, GRANT)))
}
