import type { Context } from '@deepseek-ai/cordis'
import type { SessionHeader } from '@deepseek-ai/dsh-session'
import { requiredService } from './services.ts'

/** The ids of all stored sessions, oldest first. It reads every header, so keep it off hot paths. */
export async function storedSessionIds(ctx: Context): Promise<string[]> {
  // rc.8 lists headers, and 0.2 snapshots that hold one.
  const persistence = requiredService(ctx, 'sessionPersistence') as unknown as {
    list(): Promise<(SessionHeader | { header: SessionHeader })[]>
  }
  const headers = (await persistence.list()).map(entry => ('header' in entry ? entry.header : entry))
  return headers.sort((a, b) => a.createdAt - b.createdAt).map(header => header.id)
}
