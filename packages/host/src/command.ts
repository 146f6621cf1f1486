// Starts DSH from a command of ours. This file runs outside DSH, where none of its packages can be imported.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { constants, homedir, tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'

const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const
/** A terminal or a service manager signals DSH too, and DSH skips its disposers if a signal finds it stopping. */
const SIGNAL_LEAD_MS = 250

/** Patch entries that keep a profile up which would otherwise answer one task and exit. Others ignore them. */
export const STAY_UP = ['headless-startup', 'headless-runner'].map(id => ({ id, disabled: true }))

export interface DshLaunch {
  /** The variable that can name the executable, in place of the `dsh` on the path. */
  binVariable: string
  /** Laid over the profile's own patch file. */
  patch: object[]
  /** Added to this process's environment. */
  env?: Record<string, string>
}

/** Resolves with DSH's exit code. The patch must add a row that calls `exitWithCommand`. */
export function runProfile(profile: string, { binVariable, patch, env }: DshLaunch): Promise<number> {
  const bin = process.env[binVariable]?.trim() || 'dsh'
  return inScratchFolder(tmpdir(), async folder => {
    const overlay = join(folder, 'overlay.yml')
    await writeFile(overlay, JSON.stringify(patch))
    const args = ['--profile', profile, '--patch', overlay]
    const child = spawn(bin, args, { env: { ...process.env, ...env }, stdio: ['pipe', 'inherit', 'inherit'] })
    for (const signal of STOP_SIGNALS) process.on(signal, () => setTimeout(() => child.stdin.destroy(), SIGNAL_LEAD_MS))
    try {
      const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals]
      return code ?? 128 + constants.signals[signal]
    } catch (error) {
      console.error('Could not start DSH: %s. Put dsh on the PATH, or set %s.', (error as Error).message, binVariable)
      return 1
    }
  })
}

/** Runs DSH's base bundle alone, so that none of the user's networks starts. It shares the home's credentials. */
export function runBareProfile(launch: DshLaunch): Promise<number> {
  return inBareProfile(folder => runProfile(basename(folder), launch))
}

/** Makes a profile of the base bundle alone, which lasts as long as the work. */
export function inBareProfile<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  return inScratchFolder(join(dshHome(), 'profiles'), async folder => {
    const manifest = { private: true, dsh: { profile: { bundles: ['@deepseek-ai/dsh-base'] } } }
    await writeFile(join(folder, 'package.json'), JSON.stringify(manifest))
    return work(folder)
  })
}

export function dshHome(): string {
  return absolutePath(process.env.DSH_HOME?.trim() ? process.env.DSH_HOME : '~/.dsh')
}

/** A path as people type it, with `~` for their home. */
export function absolutePath(typed: string): string {
  return resolve(typed.replace(/^~(?=$|[\\/])/, homedir()))
}

/** `dsh plugin exec` starts a command in its profile's folder. */
export function executingProfile(): string | undefined {
  return basename(resolve('..')) === 'profiles' ? basename(process.cwd()) : undefined
}

async function inScratchFolder<Result>(parent: string, work: (folder: string) => Promise<Result>): Promise<Result> {
  await mkdir(parent, { recursive: true })
  const folder = await mkdtemp(join(parent, 'workhitch-'))
  try {
    return await work(folder)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
