// Where this repository keeps DSH and its built packages.
import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'

export const REPOSITORY_ROOT = resolve(import.meta.dirname, '../../../..')

/** What `node_modules/.bin/dsh` runs. Starting it on Node directly lets signals reach DSH and not a shell. */
export const DSH_ENTRY = join(REPOSITORY_ROOT, 'node_modules/@deepseek-ai/dsh/lib/bin.js')

export interface LocalPackage {
  name: string
  directory: string
}

/** Takes a folder name under `packages/`, or the absolute path of any package. */
export function localPackage(folder: string): LocalPackage {
  const directory = resolve(REPOSITORY_ROOT, 'packages', folder)
  const { name } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8')) as { name: string }
  return { name, directory }
}
