// A profile's rows as DSH composes them, and what the installed packages say about each.
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import type { Guide } from '@workhitch/dsh-core'
import { Problem } from './core.ts'
import { type Entry, entriesOf, parseEntries } from './patch-text.ts'
import { isWorkhitch, type Profile } from './profile.ts'
import { type Command, complaintOf, run, type RunOptions } from './programs.ts'

export type Row = Entry & { id: string; name: string }

export interface Composition {
  /** Those within groups included. */
  rows: Row[]
  /** Patch entries that DSH skips. */
  warnings: string[]
}

export interface InstalledGuide extends Guide {
  /** What a row that loads the plugin has as its `name`. */
  rowName: string
  /** Of the module that exports it. */
  url: string
}

/** `--dump-default-config` leaves out the user's patch files. */
export async function compose(
  dsh: Command,
  profile: Profile,
  options: RunOptions,
  flag = '--dump-config',
): Promise<Composition> {
  const dump = await run([...dsh, '--profile', profile.name, flag], options)
  if (!dump.isOk) {
    throw new Problem(
      `DSH refuses the profile: ${complaintOf({ ...dump, stdout: '' })}`,
      'Correct what it names. A patch file with no entries must hold "[]"',
    )
  }
  const warnings = dump.stderr.split('\n').flatMap(line => /^dsh: (\[.+)/.exec(line)?.[1] ?? [])
  return { rows: flattened(entriesOf(parseEntries(dump.stdout, "DSH's config dump"))), warnings }
}

function flattened(entries: Entry[], disabled?: unknown): Row[] {
  return entries.flatMap(entry => {
    const row = { id: '', name: '', ...entry, disabled: disabled || entry.disabled }
    return [row, ...(row.group && Array.isArray(row.config) ? flattened(row.config as Entry[], row.disabled) : [])]
  })
}

/** Where the profile finds a module, if it does. */
export function resolveIn(profile: Profile, specifier: string): string | undefined {
  try {
    return pathToFileURL(createRequire(profile.manifestPath).resolve(specifier)).href
  } catch {
    return undefined
  }
}

/** Only packages that call themselves Workhitch's are asked, since asking runs their code. */
export async function installedGuides(profile: Profile): Promise<InstalledGuide[]> {
  const found = profile.bundles.filter(isWorkhitch).map(async bundle => {
    const url = resolveIn(profile, `${bundle}/guide`)
    if (!url) return []
    const { guides } = (await import(url)) as { guides: Guide[] }
    return guides.map(guide => ({ ...guide, url, rowName: guides.length > 1 ? `${bundle}/${guide.plugin}` : bundle }))
  })
  return (await Promise.all(found)).flat()
}

/** An environment without the secrets that these guides know. */
export function withoutSecrets(guides: Guide[], kinds = ['secret', 'one-time']): NodeJS.ProcessEnv {
  const fields = guides.flatMap(guide => guide.fields ?? []).filter(field => kinds.includes(field.kind))
  return Object.fromEntries(fields.map(field => [field.variable, undefined]))
}
