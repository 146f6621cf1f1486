// Writes the answers into the profile's rows.
import { mkdirSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, parse as parsePath } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { absolutePath } from '@workhitch/dsh-host/command'
import { parse } from 'yaml'
import type { Row } from '../composition.ts'
import { Problem } from '../core.ts'
import { UsageError } from '../failures.ts'
import type { Site } from '../inside/visit.ts'
import { isHereWithin, startDirectory } from '../launch.ts'
import type { Profile } from '../profile.ts'
import type { Answer } from './answers.ts'
import type { SetupOptions } from './command.ts'
import type { PatchFile } from './patch-file.ts'

/** Returns the ids of the rows that it has edited. `defaults` are the rows as their packages insert them. */
export function configure(
  profile: Profile,
  patch: PatchFile,
  defaults: Row[],
  answers: Answer[],
  settings: SetupOptions['set'],
): string[] {
  const edited = new Set<string>()
  function edit(id: string): ReturnType<PatchFile['editConfig']> {
    edited.add(id)
    return patch.editConfig(id, defaults.find(row => row.id === id)?.config)
  }

  for (const answer of answers) {
    const { guide, field, value } = answer
    if (field.kind === 'text') edit(guide.row).set([field.key], value)
    if (field.kind === 'folder') edit(guide.row).set([field.key], absolutePath(value))
    if (field.kind === 'consent') edit(guide.row).set([field.key], true)
    if (field.kind === 'secret' && field.refKey) {
      edit(guide.row).set([field.refKey], credentialName(profile, answer))
      edit(guide.row).node.delete(field.inPlaceOf)
    }
  }
  for (const { row, title, sets = {}, fills = {} } of new Set(answers.map(answer => answer.guide))) {
    for (const [key, value] of Object.entries(sets)) edit(row).set([key], value)
    for (const [key, value] of Object.entries(fills)) if (!edit(row).node.has(key)) edit(row).set([key], value)
    for (const entry of title ? patch.entriesFor(row) : [])
      if (entry.get('disabled') === true) entry.set('disabled', false)
  }
  for (const { row, path, value } of settings) {
    const known = [...defaults.map(({ id }) => id), ...patch.inserted().map(entry => entry.get('id'))]
    if (!known.includes(row))
      throw new UsageError(`--set names the row "${row}", which this profile lacks`, 'Correct the id')
    edit(row).set(path, yamlValue(value))
  }
  return [...edited]
}

/** DSH's credentials are shared by all profiles. */
export function credentialName({ name }: Profile, { field }: Answer): string {
  return field.kind === 'secret' && field.refKey
    ? `${field.variable}_${name.toUpperCase().replaceAll(/\W/g, '_')}`
    : field.variable
}

/** Throws if DSH does not see in these rows what the file says. */
export function verify(profile: Profile, patch: PatchFile, edited: string[], composed: Row[]): void {
  const masked = edited.find(
    id => !isDeepStrictEqual(composed.findLast(row => row.id === id)?.config, patch.configOf(id)),
  )
  if (masked === undefined) return
  throw new Problem(
    `DSH does not apply the settings of the row "${masked}"`,
    `Remove that row's entry from ${profile.homePatchPath}, or its "name" from ${profile.patchPath}`,
  )
}

/** Where the command was typed, unless remote work must not be done there. */
export function usualDirectory({ edition, profile }: Site): string {
  const here = startDirectory(edition.checkout)
  const isUnfit = here === realpathSync(homedir()) || here === parsePath(here).root || isHereWithin(profile.home)
  if (!isUnfit) return here
  const folder = join(homedir(), 'workhitch', profile.name)
  mkdirSync(folder, { recursive: true })
  return folder
}

/** A number, `true`, `[a, b]` or quoted text as YAML reads it. All else, such as `Notes: #1`, is text. */
function yamlValue(typed: string): unknown {
  try {
    const value: unknown = parse(typed, { logLevel: 'error' })
    const isAsTyped =
      Array.isArray(value) || /^["'{]/.test(typed.trim()) || String(value) === typed.trim().toLowerCase()
    return isAsTyped ? value : typed.trim()
  } catch {
    return typed.trim()
  }
}
