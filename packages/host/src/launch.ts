// Facts about this DSH process: its environment, its profile, and whether it stays up.
import { basename, dirname, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import type { Context } from '@deepseek-ai/cordis'
import { optionalService, requiredService } from './services.ts'

export interface Profile {
  name: string
  /** The DSH home. */
  home: string
}

/**
 * A trimmed, non-blank variable of the launch environment or of the DSH home's `.env`.
 * The working directory's `.env` is left out, since an agent can write there; `process.env` would include it.
 */
export function launchVariable(ctx: Context, name: string): string | undefined {
  return optionalService(ctx, 'launchEnvironment')?.getFrom(name, ['process', 'user-env'])?.value.trim() || undefined
}

export function currentProfile(ctx: Context): Profile {
  const stated = optionalService(ctx, 'profileContext')
  if (stated) return { name: stated.name, home: stated.home }
  // Without that service the loader's base is the only trace: <home>/profiles/<name>/.
  const folder = resolve(fileURLToPath(new URL('.', ctx.root.baseUrl)))
  return { name: basename(folder), home: dirname(dirname(folder)) }
}

/** The id of the row that loaded this plugin. A row that is repeated under another id is another instance. */
export function rowId(ctx: Context, fallback: string): string {
  return (ctx.fiber as { entry?: { options: { id?: string } } }).entry?.options.id ?? fallback
}

/** Resolves when every row has started. Awaiting it inside `apply` would deadlock. */
export async function whenBooted(ctx: Context): Promise<void> {
  await optionalService(ctx, 'loader')?.await()
}

/** Whether DSH will answer one task and exit. It reads the rows, so it is right even while they start. */
export function isOneShot(ctx: Context): boolean {
  const rows = optionalService(ctx, 'loader')?.entries() ?? []
  return [...rows].some(row => row.options.name === '@deepseek-ai/dsh-headless' && !row.disabled)
}

/** Asks DSH to run its disposers and exit. */
export function requestExit(ctx: Context, code = 0): void {
  requiredService(ctx, 'appExit')(code)
}

/** For a DSH that one of our commands started. The command's end of stdin closes when it is stopped, or killed. */
export function exitWithCommand(ctx: Context, code: number): void {
  const exit = (): void => requestExit(ctx, code)
  ctx.effect(() => {
    process.stdin.once('end', exit).resume()
    return () => void process.stdin.off('end', exit).pause()
  })
}

/** Ends DSH from inside `apply`, without the stack trace of a throw. It resolves once no agent can start any more. */
export async function abortBoot(ctx: Context): Promise<void> {
  requestExit(ctx, 1)
  while (ctx.get('agents')) await sleep(10)
}
