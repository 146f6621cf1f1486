import { existsSync, readFileSync } from 'node:fs'
import { dirname, extname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Guide } from '@workhitch/dsh-core'

/** The package that carries this command. */
export interface Edition {
  name: string
  version: string
  engines: { dsh: string; node: string }
  directory: string
  /** The command's own script. */
  bin: string
  /** The module that does the command's work inside DSH. */
  rowUrl: string
  /** Of the plugins in this package. They give `setup` its flags before anything is installed. */
  guides: Guide[]
  /** The repository's root, if the package lies in one. */
  checkout?: string
}

export function editionOf(bin: string, guides: Guide[]): Edition {
  const directory = dirname(dirname(bin))
  const { name, version, engines } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8')) as Edition
  const rowUrl = pathToFileURL(join(dirname(bin), `workhitch-row${extname(bin)}`)).href
  const root = dirname(dirname(directory))
  const checkout =
    existsSync(join(directory, 'src')) && existsSync(join(root, 'pnpm-workspace.yaml')) ? root : undefined
  return { name, version, engines, directory, bin, rowUrl, guides, checkout }
}
