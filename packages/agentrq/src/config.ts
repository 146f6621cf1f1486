// The row's keys and names. `settings.ts` judges the values.
import type { Context } from '@deepseek-ai/cordis'
import type Schema from '@deepseek-ai/schemastery'
import type { WorkSettings } from '@workhitch/dsh-core'
import { launchVariable, type LenientConfig, lenientConfig, rowId, typedValues } from '@workhitch/dsh-host'

const FIRST_ROW = 'agentrq'
export const URL_VARIABLE = 'AGENTRQ_WORKSPACE_MCP_URL'

const DESCRIPTIONS = {
  url: `The workspace's MCP URL with its token. Empty means ${URL_VARIABLE}.`,
  urlRef: 'The credential that holds the URL, where url is empty.',
  token: 'A bearer token, for a URL without one.',
  serverName: "The tools are named mcp__<serverName>__<tool>. Empty means the row's id.",
  mountBridge: "Give the model the workspace's tools.",
  deliverPushes: "Take the workspace's tasks and replies.",
  catchUpOnStart: 'Look at the queue whenever the connection opens.',
  guidance: 'Add the prompt section on how to use the tools.',
  requestTimeoutMs: 'The wait for an answer from the server.',
  silenceTimeoutMs: 'A stream without a ping for this long is dead.',
  reconnect: 'initialDelayMs and maxDelayMs: the first and longest wait to reconnect.',
  allowedRanges: 'Addresses and CIDR ranges that the server may have besides public ones.',
}

export type Given = LenientConfig<typeof DESCRIPTIONS>
export type Config = Given & WorkSettings
export const Config: Schema<Given> = lenientConfig(DESCRIPTIONS)

/** One workspace's row. All its names derive from its id, so that rows do not clash. */
export interface Row {
  id: string
  /** Trimmed, with blanks left out. */
  given: Given
  isConfigured: boolean
  toolPrefix: string
  autopullTool: string
  section: string
  maxRunningRuns: number
}

export function describeRow(ctx: Context, config: Config, id = rowId(ctx, FIRST_ROW)): Row {
  const stem = id.replaceAll(/[^\w-]/g, '_')
  const given: Given = typedValues(config)
  // A further row must not take the same workspace's tasks a second time.
  if (id === FIRST_ROW && given.urlRef === undefined) given.url ??= launchVariable(ctx, URL_VARIABLE)
  given.serverName ??= stem
  return {
    id,
    given,
    isConfigured: (given.url ?? given.urlRef ?? given.token) !== undefined,
    toolPrefix: `mcp__${String(given.serverName)}__`,
    autopullTool: `${stem}_autopull`,
    section: `${id}:protocol`,
    maxRunningRuns: config.maxRunningRuns ?? 1,
  }
}
