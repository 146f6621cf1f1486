// Puts Workhitch's packages into a profile, through `dsh plugin`.
import { createHash } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { absolutePath } from '@workhitch/dsh-host/command'
import { Problem } from '../core.ts'
import { UsageError } from '../failures.ts'
import type { Site } from '../inside/visit.ts'
import { isWorkhitch, type Profile } from '../profile.ts'
import { type Command, complaintOf, run, type RunOptions } from '../programs.ts'
import { step } from '../terminal.ts'
import type { SetupOptions } from './command.ts'

/** A profile names its tarballs by path, so they stay with it. */
const TARBALLS = 'workhitch-tarballs'

export async function pluginCommand({ dsh, profile }: Site, args: string[], options: RunOptions): Promise<void> {
  await mustRun([...dsh, 'plugin', '--profile', profile.name, ...args], options, `"dsh plugin ${args[0]}"`)
}

/** What to hand to `dsh plugin add`. By default: what the profile has of Workhitch, or else the bundle, in this version. */
export async function packagesToAdd(
  site: Site,
  { package: specs, pick }: SetupOptions,
  options: RunOptions,
): Promise<string[]> {
  const { edition, profile } = site
  const installed = profile.bundles.filter(isWorkhitch)
  const isOwnProfile =
    profile.exists && edition.directory.startsWith(join(realpathSync(profile.directory), 'node_modules'))
  const packageOf = (name: string): string => (name === 'bundle' ? edition.name : `${edition.name}-${name}`)
  const usual =
    installed.length > 0
      ? installed.filter(name => name.startsWith(edition.name) && sourceOf(site, name) && !isOwnProfile)
      : [edition.name]
  const names = specs.length + pick.length > 0 ? pick.map(packageOf) : usual

  const unknown = edition.checkout && names.find(name => !sourceOf(site, name))
  if (unknown)
    throw new UsageError(
      `this checkout has no plugin ${unknown}`,
      'Pick folders of packages/ that have a cordis.patch.yml',
    )
  if (edition.checkout && names.length > 0) {
    await step('Building', () => mustRun(['pnpm', 'build'], { ...options, cwd: edition.checkout }, 'the build'))
  }
  const ours: string[] = []
  for (const name of names) {
    const source = sourceOf(site, name)
    ours.push(source ? await pack(source, profile, options) : `${name}@${edition.version}`)
  }
  return [...ours, ...specs.map(spec => (existsSync(absolutePath(spec)) ? absolutePath(spec) : spec))]
}

export function removeUnusedTarballs(profile: Profile): void {
  const folder = join(profile.directory, TARBALLS)
  const manifest = profile.exists ? readFileSync(profile.manifestPath, 'utf8') : ''
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (!manifest.includes(name)) rmSync(join(folder, name), { recursive: true })
  }
}

/** The folder of a package that is at hand. */
function sourceOf({ edition }: Site, name: string): string | undefined {
  if (name === edition.name) return edition.directory
  const folder = edition.checkout && join(edition.checkout, 'packages', name.slice(edition.name.length + 1))
  return folder && existsSync(join(folder, 'cordis.patch.yml')) ? folder : undefined
}

async function pack(source: string, profile: Profile, options: RunOptions): Promise<string> {
  const folder = join(profile.directory, TARBALLS)
  mkdirSync(folder, { recursive: true })
  const draft = mkdtempSync(join(folder, 'packing-'))
  await mustRun(
    ['pnpm', 'pack', '--config.ignore-scripts=true', '--pack-destination', draft],
    { ...options, cwd: source },
    '"pnpm pack"',
  )
  const packed = join(draft, readdirSync(draft)[0] ?? '')
  // pnpm would take a known path for a known content.
  const digest = createHash('sha256').update(readFileSync(packed)).digest('hex').slice(0, 12)
  const path = join(folder, `${basename(packed, '.tgz')}-${digest}.tgz`)
  renameSync(packed, path)
  return path
}

async function mustRun(command: Command, options: RunOptions, what: string): Promise<void> {
  const ended = await run(command, options)
  if (!ended.isOk) throw new Problem(`${what} failed: ${complaintOf(ended)}`, 'Correct what it names')
}
