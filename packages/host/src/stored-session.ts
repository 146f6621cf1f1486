// Reads one stored session by id. Listing them all would grow with every conversation ever held.
import type { Context } from '@deepseek-ai/cordis'
import type { ModelSelection } from '@deepseek-ai/dsh-agent'
import type { SessionEvent, SessionHeader } from '@deepseek-ai/dsh-session'
import { requiredService } from './services.ts'

export interface StoredSession {
  header: SessionHeader
  events: readonly SessionEvent[]
}

/** Resolves `undefined` for an id that was never stored, and rejects for a log that cannot be read. */
export async function readStoredSession(ctx: Context, id: string): Promise<StoredSession | undefined> {
  const persistence = requiredService(ctx, 'sessionPersistence')
  if (persistence.stat) {
    if (!(await persistence.stat(id))) return undefined
    const log = await persistence.open(id, 'read')
    try {
      return { header: log.header, events: (await log.read()).events }
    } finally {
      await log.close()
    }
  }
  try {
    const { meta, events } = await persistence.inspect(id)
    return { header: meta, events }
  } catch (error) {
    // rc.8 has neither a type nor a code for this.
    if (error instanceof Error && error.message === `session "${id}" not found`) return undefined
    throw error
  }
}

export function recordedPreset({ header, events }: StoredSession): string | undefined {
  const switched = (events as readonly { type: string; data: unknown }[]).findLast(
    event => event.type === 'agent-preset/selected',
  )
  return (switched?.data as { agentPreset: string } | undefined)?.agentPreset ?? header.agentPreset
}

export function recordedModel({ events }: StoredSession): ModelSelection | undefined {
  const header = events.findLast(event => event.type === 'request/header')?.data.header
  if (!header) return undefined
  const { provider, model, reasoningEffort } = header.config
  const wasChosen = reasoningEffort !== undefined && !header.adapterDefaults?.reasoningEffort
  return { provider, model, ...(wasChosen && { reasoningEffort }) }
}
