import type { Context } from '@deepseek-ai/cordis'
import { readCredential } from '@workhitch/dsh-host'
import { LinkError, parseHttpUrl } from '@workhitch/dsh-link'
import { durationMs, list, parseRow } from '@workhitch/dsh-link/settings'
import * as z from 'zod'
import { type Given, type Row, URL_VARIABLE } from './config.ts'

const flag = z.boolean().default(true)

export const schema = z.object({
  url: z.string("must be the MCP URL from the workspace's settings page"),
  urlRef: z.string().optional(),
  token: z
    .string()
    .transform(typed => typed.replace(/^bearer\s+/i, ''))
    .optional(),
  serverName: z.string().regex(/^[\w-]{1,32}$/, 'must be 1 to 32 letters, digits, _ or -'),
  mountBridge: flag,
  deliverPushes: flag,
  catchUpOnStart: flag,
  guidance: flag,
  requestTimeoutMs: durationMs.default(30_000),
  // The server pings every 60 s.
  silenceTimeoutMs: durationMs.default(90_000),
  reconnect: z
    .strictObject({ initialDelayMs: durationMs.default(1000), maxDelayMs: durationMs.default(30_000) })
    .prefault({}),
  allowedRanges: list.default([]),
} satisfies Record<keyof Given, unknown>)

export type Settings = Omit<z.output<typeof schema>, 'url'> & { url: URL; secrets: string[] }

export async function resolveSettings(ctx: Context, row: Row): Promise<Settings> {
  const { url, urlRef } = row.given
  if (url !== undefined || typeof urlRef !== 'string') return parseSettings(row)
  const stored = await readCredential(ctx, urlRef)
  if (stored) return parseSettings({ ...row, given: { ...row.given, url: stored } })
  throw new LinkError('the credential that urlRef names is not set', {
    remedy: `run "workhitch setup" with ${URL_VARIABLE} set`,
  })
}

function parseSettings({ id, given }: Row): Settings {
  const data = parseRow(schema, given, id)
  const url = parseHttpUrl(data.url, `url (${URL_VARIABLE})`)
  // The server has no route for a trailing slash after the workspace's id.
  url.pathname = url.pathname.replace(/(?<!\/)\/+$/, '')
  return { ...data, url, secrets: [data.token ?? '', ...url.searchParams.getAll('token')] }
}
