// Judges a row's config as people type it. It loads zod, so import it only once a network is configured.
import * as z from 'zod'
import { LinkError } from './link-error.ts'

/** Sums of such waits still fit a timer. */
const DAY_MS = 86_400_000

/** YAML reads an unquoted name such as 2049 as a number. */
export const text = z.preprocess(value => (typeof value === 'number' ? String(value) : value), z.string().trim())

/** A list, or one line with commas. */
export const list = z
  .preprocess(value => (typeof value === 'string' ? value.split(',') : value), z.array(text.pipe(z.string().min(1))))
  .transform(items => [...new Set(items)])

export const durationMs = z.coerce.number().int().min(100).max(DAY_MS)

/** Throws a fatal {@link LinkError} that names every bad key. */
export function parseRow<Settings>(schema: z.ZodType<Settings>, given: unknown, row: string): Settings {
  const parsed = schema.safeParse(given)
  if (parsed.success) return parsed.data
  const faults = parsed.error.issues.map(issue => `${issue.path.join('.') || 'config'}: ${issue.message}`)
  const remedy = `Correct the row "${row}" in the profile's cordis.patch.yml`
  throw new LinkError(faults.join('; '), { remedy, fatal: true })
}
