// Where a worker starts, and how DSH takes over this process.
import { existsSync, mkdirSync, realpathSync } from 'node:fs'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { absolutePath } from '@workhitch/dsh-host/command'

const SCRATCH = '.workhitch'

/** pnpm runs a script in the repository's root, but the user's relative paths mean where the command was typed. */
export function returnToTypedDirectory(checkout: string | undefined): void {
  if (process.cwd() === checkout && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD)
  for (const name of ['DSH_HOME', 'WORKHITCH_CWD']) {
    const path = process.env[name]?.trim()
    if (path) process.env[name] = absolutePath(path)
  }
}

/** An agent that worked in the checkout could rewrite the plugins that confine it. */
export function startDirectory(checkout: string | undefined): string {
  if (!checkout || !isHereWithin(checkout) || isHereWithin(join(checkout, SCRATCH))) return process.cwd()
  const workspace = join(checkout, SCRATCH, 'workspace')
  mkdirSync(workspace, { recursive: true })
  return workspace
}

export function isHereWithin(folder: string): boolean {
  return `${process.cwd()}${sep}`.startsWith(`${existsSync(folder) ? realpathSync(folder) : folder}${sep}`)
}

export function pinnedDsh(checkout: string): string {
  return join(checkout, 'node_modules/@deepseek-ai/dsh/lib/bin.js')
}

/** DSH takes over this process, so every signal reaches it exactly once and nothing is left behind by a kill. */
export async function becomePinnedDsh(checkout: string, args: string[]): Promise<void> {
  const entry = pinnedDsh(checkout)
  process.argv = [process.execPath, entry, ...args]
  await import(pathToFileURL(entry).href)
}
