// `chat.history`: what was said in one conversation, read back from its DSH session.
import type { Context } from '@deepseek-ai/cordis'
import type { BcnReply } from '@workhitch/dsh-bcn-transport'
import { readHistory, type Utterance } from '@workhitch/dsh-host'
import { sessionIdOf } from './chat.ts'
import type { ChatHistory } from './downlinks.ts'
import { unframed } from './prompt.ts'
import { accepted } from './replies.ts'
import { spokenText } from './silence.ts'

const MAX_MESSAGES = 1000
/** Well within the smallest frame that a server is known to carry. */
const MAX_BYTES = 1024 * 1024
const OFFICIAL_SOURCE_KIND = 'bcn-channel'
const GROUP_HEADER = /^\[BCS Group Context\].*?\[消息内容\]\n/s

export async function history(ctx: Context, rowId: string, request: ChatHistory): Promise<BcnReply> {
  const read = (conversation: string): Promise<Utterance[]> =>
    readHistory(ctx, sessionIdOf(rowId, conversation), [OFFICIAL_SOURCE_KIND])
  const key = request.bcs_session_id?.trim() || request.session_key
  let said = await read(key)
  // A group's default session is asked for by the group's id alone.
  if (said.length === 0 && !key.includes(':')) said = await read(`${key}:00000000`)

  const limit = Math.min(request.limit ?? MAX_MESSAGES, MAX_MESSAGES)
  const messages: object[] = []
  let bytes = 0
  for (const { role, text, atMs } of said.toReversed()) {
    if (atMs >= (request.before ?? Infinity)) continue
    const content = role === 'user' ? unframed(text).replace(GROUP_HEADER, '') : spokenText(text, 0)
    if (!content) continue
    bytes += Buffer.byteLength(content)
    // The newest is sent whatever its size, or the server could never page past it.
    if (messages.length === limit || (bytes > MAX_BYTES && messages.length > 0)) break
    messages.push({ role, content: ctx.workhitch.redact(content), timestamp: atMs })
  }
  return accepted({ messages: messages.toReversed() })
}
