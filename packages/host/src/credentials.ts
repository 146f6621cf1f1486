// DSH's credential store, less the `.env` of a directory that an agent can write.
import type { Context } from '@deepseek-ai/cordis'
import { pastOrphanedLock } from './orphaned-lock.ts'
import { listen, requiredService } from './services.ts'

const CHANGE_EVENTS = ['credentials/updated', 'credentials/reference-updated']

/** DSH stores any name, and then fails every later boot on a bad one. */
export function isCredentialName(name: string): boolean {
  return /^[A-Za-z_][A-Za-z0-9_]*$/.test(name)
}

export async function readCredential(ctx: Context, name: string): Promise<string | undefined> {
  const found = await requiredService(ctx, 'credentials').resolve(name)
  return found?.source === 'project-env' ? undefined : found?.value.trim() || undefined
}

/** False where the launch environment sets the name, so that a write would be refused. */
export async function isCredentialWritable(ctx: Context, name: string): Promise<boolean> {
  return (await requiredService(ctx, 'credentials').describe(name)).writable
}

export async function writeCredential(ctx: Context, name: string, value: string): Promise<void> {
  if (!isCredentialName(name)) throw new Error(`"${name}" is no credential name: use letters, digits and _`)
  await pastOrphanedLock(() => requiredService(ctx, 'credentials').set(name, value))
}

/** DSH hears of another process's write only after a while, but it reads the file before any change of its own. */
export async function reloadCredentials(ctx: Context): Promise<void> {
  await pastOrphanedLock(() => requiredService(ctx, 'credentials').unset('WORKHITCH_NEVER_SET'))
}

export function onCredentialChange(ctx: Context, listener: (name: string) => void): () => void {
  const disposers = CHANGE_EVENTS.map(event => listen(ctx, event, listener))
  return () => disposers.forEach(dispose => dispose())
}
