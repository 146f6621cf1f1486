import type { Context } from '@deepseek-ai/cordis'
import { type Egress, openEgress } from '@workhitch/dsh-kit/net'
import { parseHttpUrl } from '@workhitch/dsh-link'
import { durationMs, list, parseRow } from '@workhitch/dsh-link/settings'
import * as z from 'zod'
import { type Config, givenValues } from './config.ts'

export const schema = z.strictObject({
  url: z.string().default('https://mcp.useorgx.com/mcp?profile=v2'),
  optional: z.boolean().default(false),
  toolCallTimeoutMs: durationMs.default(60_000),
  checkIntervalMs: durationMs.default(5 * 60_000),
  allowedRanges: list.default([]),
} satisfies Record<keyof Config, unknown>)

export type Settings = Omit<z.output<typeof schema>, 'url'> & { url: URL; egress: Egress }

export function resolveSettings(ctx: Context, row: string, config: Config): Settings {
  const values = parseRow(schema, givenValues(ctx, config), row)
  const url = parseHttpUrl(values.url, 'ORGX_MCP_URL')
  // The server's own address, or the endpoint with a trailing slash, means the endpoint.
  url.pathname = url.pathname.replace(/\/$/, '').replace(/^\/?$/, '/mcp')
  const { allowedRanges } = values
  const egress = openEgress(ctx, url, allowedRanges)
  return { ...values, url, egress }
}
