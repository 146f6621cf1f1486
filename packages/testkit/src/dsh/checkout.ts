// Where DSH and Workhitch's built packages are: in this repository, or in the project that has installed the testkit.
import { readFileSync } from 'node:fs'
import { isAbsolute, join, resolve } from 'node:path'

/** The published testkit is JavaScript. */
const IS_CHECKOUT = import.meta.filename.endsWith('.ts')

/** For an installed testkit, the folder that the tests are run in. */
export const REPOSITORY_ROOT = IS_CHECKOUT ? resolve(import.meta.dirname, '../../../..') : process.cwd()

/** What `node_modules/.bin/dsh` runs. Starting it on Node directly lets signals reach DSH and not a shell. */
export const DSH_ENTRY = join(REPOSITORY_ROOT, 'node_modules/@deepseek-ai/dsh/lib/bin.js')

export interface LocalPackage {
  name: string
  directory: string
}

/** Takes the folder name of a Workhitch package, such as `core`, or the absolute path of any package. */
export function localPackage(folder: string): LocalPackage {
  const directory = isAbsolute(folder) ? folder : join(REPOSITORY_ROOT, placeOf(folder))
  const { name } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8')) as { name: string }
  return { name, directory }
}

function placeOf(folder: string): string {
  if (IS_CHECKOUT) return `packages/${folder}`
  return `node_modules/@workhitch/${folder === 'bundle' ? 'dsh' : `dsh-${folder}`}`
}
