// A file of JSON lines. Once it is full it takes the place of the one before, so the two stay within a bound.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs'
import { dirname } from 'node:path'

const MAX_BYTES = 32 * 1024 * 1024

/** The entry is on disk when this returns. */
export function appendEntry(file: string, entry: object): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) >= MAX_BYTES) renameSync(file, `${file}.1`)
  appendFileSync(file, `${JSON.stringify(entry)}\n`, { mode: 0o600, flush: true })
}
