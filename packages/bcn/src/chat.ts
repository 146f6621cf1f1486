// `chat.send`, `chat.inject` and `chat.abort`, as calls to the core.
import { createHash } from 'node:crypto'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { BcnReply } from '@workhitch/dsh-bcn-transport'
import type { ChatAbort, ChatMessage } from './downlinks.ts'
import { bodyOf, framed } from './prompt.ts'
import { accepted, refused } from './replies.ts'
import type { BcnNetwork } from './run-data.ts'

const NO_TEXT = refused('INVALID_REQUEST', 'The message has no text.')

/** Under the row id `bcn` this is the official plugin's id, so a Bot keeps its history. A second Bot gets its own. */
export function sessionIdOf(rowId: string, conversation: string): string {
  return `${rowId}-v2-${createHash('sha256').update(conversation).digest('hex')}`
}

export function send(network: BcnNetwork, rowId: string, frameId: string, chat: ChatMessage): BcnReply {
  const body = bodyOf(chat)
  if (!body) return NO_TEXT
  const conversation = chat.bcs_session_id
  const { run } = network.submit({
    // A queue-managed message has a new frame id for each attempt.
    id: chat.idempotency_key?.trim() ? chat.idempotency_key : frameId,
    conversation,
    sessionId: sessionIdOf(rowId, conversation),
    title: `BCN: ${chat.session_context?.message?.trim() || body}`,
    text: framed('bcn_message', chat),
    senders: sendersOf(chat),
    timeoutMs: chat.timeout_ms && chat.timeout_ms > 0 ? chat.timeout_ms : undefined,
    data: { sessionKey: chat.session_key?.trim() },
  })
  if (run.conversation !== conversation) return refused('INVALID_REQUEST', 'That run id belongs to another session.')
  return accepted({ run_id: run.id })
}

export function inject(network: BcnNetwork, frameId: string, chat: ChatMessage): BcnReply {
  if (!bodyOf(chat)) return NO_TEXT
  const text = framed('bcn_overheard', chat)
  const failure = network.addContext({ id: frameId, conversation: chat.bcs_session_id, text, senders: sendersOf(chat) })
  return failure ? refused(failure.code, failure.message) : accepted({})
}

export async function abort(network: BcnNetwork, { run_id, session_key }: ChatAbort): Promise<BcnReply> {
  const run = network.findRun(run_id)
  if (!run) return refused('RUN_NOT_FOUND', 'This Bot has no such run.')
  if (session_key !== run.conversation && session_key !== run.data.sessionKey) {
    return refused('SCOPE_MISMATCH', 'That run belongs to another session.')
  }
  const aborted = network.cancel(run.id)
  // Lets the `aborted` event go first: after this reply the server would reject it.
  await nextTick()
  return accepted({ aborted, aborted_run_ids: aborted ? [run.id] : [] })
}

/** Only the server's own word on the sender counts where there is one, since a channel's fields prove nothing. */
function sendersOf({ session_context, channel }: ChatMessage): string[] {
  const sender = session_context?.from_bot_id ?? channel?.actor_id
  return sender ? [sender] : []
}
