import { LinkError, parseHttpUrl } from '@workhitch/dsh-link'
import * as z from 'zod'
import { type Given, type Row, URL_VARIABLE } from './config.ts'

const DAY_MS = 86_400_000

const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false').default(true)
const waitMs = (min: number): z.ZodType<number> => z.coerce.number().min(min).max(DAY_MS)

export const schema = z.object({
  url: z.string("must be the MCP URL from the workspace's settings page"),
  token: z
    .string()
    .transform(typed => typed.replace(/^bearer\s+/i, ''))
    .optional(),
  serverName: z.string().regex(/^[\w-]{1,32}$/, 'must be 1 to 32 letters, digits, _ or -'),
  mountBridge: flag,
  deliverPushes: flag,
  catchUpOnStart: flag,
  guidance: flag,
  requestTimeoutMs: waitMs(1000).default(30_000),
  // The server pings every 60 s.
  silenceTimeoutMs: waitMs(1000).default(90_000),
  reconnect: z
    .strictObject({ initialDelayMs: waitMs(100).default(1000), maxDelayMs: waitMs(1000).default(30_000) })
    .prefault({}),
  allowedRanges: z.union([z.array(z.string()), z.string().transform(line => line.split(','))]).default([]),
} satisfies Record<keyof Given, unknown>)

export type Settings = Omit<z.output<typeof schema>, 'url'> & { url: URL; secrets: string[] }

export function parseSettings({ id, given }: Row): Settings {
  const { data, error } = schema.safeParse(given)
  if (error) {
    const faults = error.issues.map(issue => `${issue.path.join('.')}: ${issue.message}`)
    throw new LinkError(faults.join('; '), { remedy: `correct the row "${id}" in the profile's cordis.patch.yml` })
  }
  const url = parseHttpUrl(data.url, `url (${URL_VARIABLE})`)
  // The server has no route for a trailing slash after the workspace's id.
  url.pathname = url.pathname.replace(/(?<!\/)\/+$/, '')
  return { ...data, url, secrets: [data.token ?? '', ...url.searchParams.getAll('token')] }
}
