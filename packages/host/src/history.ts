// What a network and an agent have said to each other, as the session's log has it.
import type { Context } from '@deepseek-ai/cordis'
import { isRelayed, textOf } from './messages.ts'
import { readStoredSession } from './stored-session.ts'

export interface Utterance {
  role: 'user' | 'assistant'
  text: string
  atMs: number
}

/**
 * Oldest first, and not masked. Turns that no relayed message began, such as a local person's, are left out.
 * `formerKinds` are the source kinds under which other plugins relayed messages into this session.
 */
export async function readHistory(ctx: Context, sessionId: string, formerKinds: string[] = []): Promise<Utterance[]> {
  const history: Utterance[] = []
  let isRelayedTurn = false
  for (const { type, data, time: atMs } of (await readStoredSession(ctx, sessionId))?.events ?? []) {
    if (type === 'turn/start') isRelayedTurn = false
    else if (type === 'user/message' && (isRelayed(data) || formerKinds.includes(data.source.kind))) {
      isRelayedTurn = true
      history.push({ role: 'user', text: textOf(data.content), atMs })
    } else if (type === 'assistant/message' && isRelayedTurn) {
      history.push({ role: 'assistant', text: textOf(data.message.content), atMs })
    }
  }
  return history
}
