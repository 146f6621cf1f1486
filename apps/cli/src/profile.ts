// A DSH profile as it lies on disk, and which one a command means.
import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { dshHome, executingProfile } from '@workhitch/dsh-host/command'
import { Problem, stateFolder } from './core.ts'
import { UsageError } from './failures.ts'

export const DEFAULT_PROFILE = 'workhitch'
const NEW_NAME = /^[a-z0-9][a-z0-9-]{0,63}$/

interface Manifest {
  dependencies?: Record<string, string>
  dsh?: { profile?: { bundles?: string[] } }
}

export class Profile {
  readonly home = dshHome()
  readonly name: string
  readonly directory: string
  readonly manifestPath: string
  readonly patchPath: string
  /** Applied to every profile, after its own. */
  readonly homePatchPath = join(this.home, 'cordis.patch.yml')
  readonly stateFolder: string

  constructor(name: string) {
    this.name = name
    this.directory = join(this.home, 'profiles', name)
    this.manifestPath = join(this.directory, 'package.json')
    this.patchPath = join(this.directory, 'cordis.patch.yml')
    this.stateFolder = stateFolder(this)
  }

  get exists(): boolean {
    return existsSync(this.manifestPath)
  }

  get bundles(): string[] {
    if (!this.exists) return []
    try {
      return (JSON.parse(readFileSync(this.manifestPath, 'utf8')) as Manifest).dsh?.profile?.bundles ?? []
    } catch (cause) {
      throw new Problem(`${this.manifestPath} cannot be read`, 'Restore that file', { cause })
    }
  }

  /** Throws unless the profile exists. */
  existing(): this {
    if (this.exists) return this
    throw new Problem(
      `there is no profile "${this.name}" in ${this.home}`,
      'Run "workhitch setup", or name another with --profile',
    )
  }
}

export function isWorkhitch(packageName: string): boolean {
  return packageName.includes('workhitch')
}

/** The profiles of this home that have such a bundle. One that cannot be read has none. */
export function profilesWith(isWanted: (bundle: string) => boolean): string[] {
  return globSync('*/package.json', { cwd: join(dshHome(), 'profiles') })
    .map(dirname)
    .filter(name => {
      try {
        return new Profile(name).bundles.some(isWanted)
      } catch {
        return false
      }
    })
    .sort()
}

/** The one named, else the one that `dsh plugin exec` is in, else the default, else the only one with Workhitch. */
export function chooseProfile(typed: string | undefined): Profile {
  const name = typed?.trim() ?? executingProfile()
  if (name !== undefined) {
    if (NEW_NAME.test(name) || profilesWith(() => true).includes(name)) return new Profile(name)
    throw new UsageError(`"${name}" is no profile name`, 'Use up to 64 small letters, digits and hyphens')
  }
  const usual = new Profile(DEFAULT_PROFILE)
  const [only, ...more] = usual.exists ? [] : profilesWith(isWorkhitch)
  if (more.length > 0)
    throw new UsageError(`several profiles have Workhitch: ${[only, ...more].join(', ')}`, 'Name one with --profile')
  return only ? new Profile(only) : usual
}
