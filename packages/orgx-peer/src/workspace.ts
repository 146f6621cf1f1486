import { realpathSync, statSync } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'

/** One message for every case, so that a sender cannot learn which paths exist outside the root. */
export const OUTSIDE_ROOT = 'repo_path is not an existing directory within ORGX_WORKSPACE_ROOT.'

/** The real path of a directory that is the root or lies below it. The root is a real path already. */
export function directoryWithin(root: string, repoPath: string): string | undefined {
  try {
    const directory = realpathSync.native(resolve(root, repoPath))
    const way = relative(root, directory)
    return way.split(sep)[0] !== '..' && !isAbsolute(way) && statSync(directory).isDirectory() ? directory : undefined
  } catch {
    return undefined
  }
}
