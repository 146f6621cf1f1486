// `chat.send`, `chat.inject` and `chat.abort`, as calls to the core.
import { createHash } from 'node:crypto'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { BcnReply } from '@workhitch/dsh-bcn-transport'
import type { Submission } from '@workhitch/dsh-core'
import { type Attachments, linksOf } from './attachments.ts'
import type { ChatAbort, ChatMessage } from './downlinks.ts'
import { bodyOf, framedChat } from './prompt.ts'
import { accepted, refused } from './replies.ts'
import { roleOf } from './roles.ts'
import type { BcnNetwork, RunData } from './run-data.ts'

const EMPTY = refused('INVALID_REQUEST', 'The message has no text and no attachment.')

/** Under the row id `bcn` this is the official plugin's id, so a Bot keeps its history. A second Bot gets its own. */
export function sessionIdOf(rowId: string, conversation: string): string {
  return `${rowId}-v2-${createHash('sha256').update(conversation).digest('hex')}`
}

/** Where a message is put. */
export interface Inbox {
  rowId: string
  network: BcnNetwork
  attachments: Attachments
  /** By run id, the replies that wait for the disk. Nothing else about such a run may go first. */
  pendingAcks: Map<string, Promise<BcnReply>>
}

export function send(inbox: Inbox, frameId: string, chat: ChatMessage): BcnReply | Promise<BcnReply> {
  const { rowId, network, attachments, pendingAcks } = inbox
  const body = bodyOf(chat)
  const links = linksOf(chat)
  if (!body && links.length === 0) return EMPTY
  const names = links.map(link => link.name)
  const conversation = chat.bcs_session_id
  // A queue-managed message has a new frame id for each attempt.
  const id = chat.idempotency_key?.trim() ? chat.idempotency_key : frameId
  const request = {
    id,
    conversation,
    sessionId: sessionIdOf(rowId, conversation),
    title: `BCN: ${chat.session_context?.message?.trim() || body || names.join(', ')}`,
    text: framedChat('bcn_message', chat, names),
    role: roleOf(chat),
    senders: sendersOf(chat),
    isFromBot: isFromBot(chat),
    timeoutMs: chat.timeout_ms && chat.timeout_ms > 0 ? chat.timeout_ms : undefined,
    data: { sessionKey: chat.session_key?.trim(), group: groupOf(chat) },
  }
  const submit = (): Submission<RunData> => network.submit(request, { inBackground: true })
  const { outcome, run } = attachments.admit(id, conversation, links, submit)
  if (run.conversation !== conversation) return refused('INVALID_REQUEST', 'That run id belongs to another session.')
  if (outcome === 'accepted') pendingAcks.set(id, ackOnceStored(inbox, id))
  return pendingAcks.get(id) ?? accepted({ run_id: id })
}

async function ackOnceStored({ network, pendingAcks }: Inbox, runId: string): Promise<BcnReply> {
  try {
    await network.synced()
    return accepted({ run_id: runId })
  } catch (error) {
    // The refusal ends the run at the server.
    network.cancel(runId)
    throw error
  } finally {
    pendingAcks.delete(runId)
  }
}

export async function untilAcknowledged({ pendingAcks }: Inbox, runId: string): Promise<void> {
  await pendingAcks.get(runId)?.catch(() => {})
}

export function inject({ network, attachments }: Inbox, frameId: string, chat: ChatMessage): BcnReply {
  const links = linksOf(chat)
  if (!bodyOf(chat) && links.length === 0) return EMPTY
  const text = framedChat(
    'bcn_overheard',
    chat,
    links.map(link => link.name),
  )
  const failure = network.addContext({ id: frameId, conversation: chat.bcs_session_id, text, senders: sendersOf(chat) })
  if (failure) return refused(failure.code, failure.message)
  attachments.overhear(chat.bcs_session_id, links)
  return accepted({})
}

export async function abort(inbox: Inbox, { run_id, session_key }: ChatAbort): Promise<BcnReply> {
  const { network } = inbox
  const run = network.findRun(run_id)
  if (!run) return refused('RUN_NOT_FOUND', 'This Bot has no such run.')
  if (session_key !== run.conversation && session_key !== run.data.sessionKey) {
    return refused('SCOPE_MISMATCH', 'That run belongs to another session.')
  }
  const aborted = network.cancel(run.id)
  await untilAcknowledged(inbox, run.id)
  // Lets the `aborted` event go first: after this reply the server would reject it.
  await nextTick()
  return accepted({ aborted, aborted_run_ids: aborted ? [run.id] : [] })
}

/** Only the server's own word on the sender counts where there is one, since a channel's fields prove nothing. */
function sendersOf({ session_context, channel }: ChatMessage): string[] {
  const sender = session_context?.from_bot_id ?? channel?.actor_id
  return sender ? [sender] : []
}

/** The field's name notwithstanding, it also holds people's ids. */
function isFromBot({ session_context, channel }: ChatMessage): boolean {
  const sender = session_context?.from_bot_id
  return sender ? !sender.startsWith('human_') : channel?.source === 'bcs'
}

/** Some producers put the whole `<group>:<session>` into `bcs_group_id`. */
function groupOf({ bcs_group_id, bcs_session_id }: ChatMessage): string | undefined {
  const stated = bcs_group_id?.trim()
  return stated && stated !== bcs_session_id ? stated : bcs_session_id.split(':')[0]
}
