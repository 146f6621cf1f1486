// The row's keys and names. DSH stops on a row that fails its schema, so `settings.ts` judges the values.
import type { Context } from '@deepseek-ai/cordis'
import Schema from '@deepseek-ai/schemastery'
import type { WorkSettings } from '@workhitch/dsh-core'
import { launchVariable, rowId } from '@workhitch/dsh-host'

const FIRST_ROW = 'agentrq'
export const URL_VARIABLE = 'AGENTRQ_WORKSPACE_MCP_URL'

const keys = {
  url: Schema.any().role('secret').description(`The workspace's MCP URL with its token. Empty means ${URL_VARIABLE}.`),
  token: Schema.any().role('secret').description('A bearer token, for a URL without one.'),
  serverName: Schema.any().description("The tools are named mcp__<serverName>__<tool>. Empty means the row's id."),
  mountBridge: Schema.any().description("Give the model the workspace's tools."),
  deliverPushes: Schema.any().description("Take the workspace's tasks and replies."),
  catchUpOnStart: Schema.any().description('Look at the queue whenever the connection opens.'),
  guidance: Schema.any().description('Add the prompt section on how to use the tools.'),
  requestTimeoutMs: Schema.any().description('The wait for an answer from the server.'),
  silenceTimeoutMs: Schema.any().description('A stream without a ping for this long is dead.'),
  reconnect: Schema.any().description('initialDelayMs and maxDelayMs: the first and longest wait to reconnect.'),
  allowedRanges: Schema.any().description('Addresses and CIDR ranges that the server may have besides public ones.'),
}

export type Given = Partial<Record<keyof typeof keys, unknown>>
export type Config = Given & WorkSettings
export const Config: Schema<Given> = Schema.object(keys)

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

export function describeRow(ctx: Context, config: Config): Row {
  const id = rowId(ctx, FIRST_ROW)
  const stem = id.replaceAll(/[^\w-]/g, '_')
  const given: Given = {}
  for (const key of Object.keys(keys) as (keyof Given)[]) {
    const value = config[key]
    given[key] = (typeof value === 'string' ? value.trim() || undefined : value) ?? undefined
  }
  // A further row must not take the same workspace's tasks a second time.
  if (id === FIRST_ROW) given.url ??= launchVariable(ctx, URL_VARIABLE)
  given.serverName ??= stem
  return {
    id,
    given,
    isConfigured: (given.url ?? given.token) !== undefined,
    toolPrefix: `mcp__${String(given.serverName)}__`,
    autopullTool: `${stem}_autopull`,
    section: `${id}:protocol`,
    maxRunningRuns: config.maxRunningRuns ?? 1,
  }
}
