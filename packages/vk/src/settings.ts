import { parseEndpoint } from '@workhitch/dsh-kit'
import { list, parseRow } from '@workhitch/dsh-kit/net'
import * as z from 'zod'
import type { Row } from './config.ts'

/** Not strict, since the core reads further keys of the row. */
export const schema = z.object({
  apiUrl: z.string().default('https://api.vk.ru'),
  allowedRanges: list.default([]),
  allowFrom: z.array(z.string().regex(/^[1-9]\d*$/, "must be a user's numeric id, such as 42, and not a short name")),
})

export function parseSettings({ id, given }: Row): { apiUrl: URL; allowedRanges: string[] } {
  const { apiUrl, allowedRanges } = parseRow(schema, given, id)
  return { apiUrl: parseEndpoint(apiUrl, 'apiUrl (VK_API_URL)'), allowedRanges }
}

export function nobodyAllowed({ given, variables }: Row): { cause: string; remedy: string } | undefined {
  if (given.allowFrom.length > 0) return undefined
  return {
    cause: 'nobody may start a run',
    remedy: `Set ${variables.allowFrom}, or allowFrom on the row, to VK user ids`,
  }
}
