// Finds DSH, and starts a profile as a worker.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { STAY_UP } from '@workhitch/dsh-host/command'
import { Problem } from './core.ts'
import type { Edition } from './edition.ts'
import { becomePinnedDsh, pinnedDsh, startDirectory } from './launch.ts'
import type { Profile } from './profile.ts'
import type { Command } from './programs.ts'
import { say } from './terminal.ts'

/**
 * The checkout's, else the one on the path, else the one that last ran in this home, as `npx` leaves no other trace.
 * Every start links the home's profiles to the DSH that starts, so beside a running worker the last one comes first.
 */
export function findDsh(edition: Edition, profile: Profile, { isBesideWorker = false } = {}): Command {
  const last = lastUsed(profile)
  if (last && isBesideWorker) return last
  if (edition.checkout) return [process.execPath, pinnedDsh(edition.checkout)]
  const folders = (process.env.PATH ?? '').split(delimiter).filter(folder => isAbsolute(folder))
  const onPath = folders.map(folder => join(folder, 'dsh')).find(path => existsSync(path))
  if (onPath) return [onPath]
  if (last) return last
  throw new Problem(
    'dsh is not on the PATH',
    `Install it with "npm install --global @deepseek-ai/dsh", in a version of ${edition.engines.dsh}`,
  )
}

/** A package of the DSH that last ran in this home. Later DSH versions leave no such links. */
export function linkedPackage(
  { home }: Profile,
  name: string,
): { directory: string; version: string; bin?: Record<string, string> } | undefined {
  const link = join(home, 'profiles/node_modules/@deepseek-ai', name)
  if (!existsSync(link)) return undefined
  const { version, bin } = JSON.parse(readFileSync(join(link, 'package.json'), 'utf8')) as {
    version: string
    bin?: Record<string, string>
  }
  return { directory: realpathSync(link), version, bin }
}

function lastUsed(profile: Profile): Command | undefined {
  const dsh = linkedPackage(profile, 'dsh')
  return dsh?.bin?.dsh === undefined ? undefined : [process.execPath, join(dsh.directory, dsh.bin.dsh)]
}

/** DSH's arguments for a process that stays up. */
export function workerArguments(profile: Profile): string[] {
  const args = ['--profile', profile.name]
  if (!profile.bundles.includes('@deepseek-ai/dsh-headless')) return args
  const overlay = join(profile.stateFolder, 'stay-up.yml')
  mkdirSync(profile.stateFolder, { recursive: true, mode: 0o700 })
  writeFileSync(overlay, JSON.stringify(STAY_UP))
  return [...args, '--patch', overlay]
}

/** This process becomes the worker. */
export async function startWorker(edition: Edition, profile: Profile, appArgs: string[]): Promise<void> {
  const dsh = findDsh(edition, profile)
  const args = [...workerArguments(profile), ...appArgs]
  process.chdir(startDirectory(edition.checkout))
  say(`Starting the worker of the profile "${profile.name}". Ctrl-C stops it.`)
  if (edition.checkout) return becomePinnedDsh(edition.checkout, args)
  if (!process.execve) throw new Problem('this system cannot hand a process over to DSH', `Run: dsh ${args.join(' ')}`)
  process.execve(dsh[0], [...dsh, ...args], process.env)
}
