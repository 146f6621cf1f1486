// Changes to a profile's files that are whole, and can be taken back.
import { chmodSync, existsSync, lstatSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { Problem } from '../core.ts'
import type { Profile } from '../profile.ts'

/** DSH watches its files, and must never read half of one. A file keeps its mode; a new one is private. */
export function replaceFile(path: string, content: string | Buffer): void {
  const mode = (statSync(path, { throwIfNoEntry: false })?.mode ?? 0o600) & 0o777
  const draft = `${path}.${process.pid}.new`
  try {
    writeFileSync(draft, content, { mode, flag: 'wx', flush: true })
    // The umask has narrowed it.
    chmodSync(draft, mode)
    renameSync(draft, path)
  } finally {
    rmSync(draft, { force: true })
  }
}

/** Returns the function that puts the profile's files back as they are now, and names those that had changed. */
export function snapshot(profile: Profile): () => string[] {
  const { directory, manifestPath, patchPath } = profile
  const paths = [manifestPath, patchPath, join(directory, 'pnpm-lock.yaml'), join(directory, 'pnpm-workspace.yaml')]
  const link = [directory, ...paths].find(path => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
  if (link)
    throw new Problem(
      `${link} is a symbolic link, and setup writes through none`,
      'Put the real thing in its place, or configure this profile by hand',
    )
  const isNew = !existsSync(directory)
  const read = (path: string): Buffer | undefined => (existsSync(path) ? readFileSync(path) : undefined)
  const before = paths.map(path => ({ path, content: read(path) }))

  return () => {
    const changed = before.filter(({ path, content }) => !isDeepStrictEqual(read(path), content))
    for (const { path, content } of changed) {
      if (content) replaceFile(path, content)
      else rmSync(path)
    }
    if (isNew) rmSync(directory, { recursive: true, force: true })
    return changed.map(({ path }) => path)
  }
}
