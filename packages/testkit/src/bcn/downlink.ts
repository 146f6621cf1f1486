// The params of `chat.send` and `chat.inject`, as each of the server's producers builds them.
import { randomUUID } from 'node:crypto'
import type { BcnBot } from './bot.ts'

/**
 * `chat` is a person alone with the Bot, `group` a person in a group, and `queued` the same through the server's
 * queue. `relay` is another Bot's reply, `direct` its call, and `task` and `task-result` go to a worker and a manager.
 */
export const BCN_VARIANTS = ['chat', 'group', 'queued', 'relay', 'direct', 'task', 'task-result'] as const
export type BcnVariant = (typeof BCN_VARIANTS)[number]

export interface MessageOptions {
  /** `chat` unless given. */
  variant?: BcnVariant
  /** The conversation, as `<group>:<suffix>`. A new one unless given. */
  session?: string
  runId?: string
  /** The server's newest Bot unless given. */
  to?: BcnBot
  from?: { id: string; name: string }
  timeoutMs?: number
  /** Laid over `session_context`. */
  context?: object
  /** Laid over the params; `undefined` removes one. */
  params?: object
}

export interface Downlink {
  runId: string
  frameId: string
  session: string
  variant: BcnVariant
  params: Record<string, unknown>
}

interface Message {
  body: string
  runId: string
  session: string
  group: string
  sender: string
}

/** How a variant differs from a person's chat message. */
interface Differences {
  text?: string
  role?: string
  source?: string
  timestamp?: number
  params?: object
  context?: object
}

const PERSON = { id: 'human_ada', name: 'Ada' }
const PEER_BOT = { id: 'bot_peer', name: 'Peer' }
const DIRECT_CALL_TIMEOUT_MS = 300_000

const nowSeconds = (): number => Math.floor(Date.now() / 1000)
const groupText = ({ group, sender, body }: Message): string =>
  `[BCS Group Context]\n- 群组: ${group}\n- 发送者: ${sender}\n\n[消息内容]\n[from:${sender}]${body}`

function taskMessage({ session }: Message, role: string, text: string, params: object = {}): Differences {
  return {
    text,
    source: 'bcs',
    timestamp: nowSeconds(),
    params: { bcs_group_id: session, idempotency_key: null, timeout_ms: null, ...params },
    context: { group_type: 'manager_worker', recipient_role: role },
  }
}

const DIFFERENCES: Record<BcnVariant, (message: Message) => Differences> = {
  chat: () => ({}),
  group: message => ({ text: groupText(message) }),
  queued: message => ({ text: groupText(message) }),
  relay: message => ({
    text: groupText(message),
    role: 'assistant',
    source: 'bcs',
    params: { session_key: `group:${message.group.slice(0, 8)}`, idempotency_key: undefined },
    context: { routing_mode: 'hybrid' },
  }),
  direct: ({ session }) => ({
    source: 'bcs',
    timestamp: nowSeconds(),
    params: { bcs_group_id: session, idempotency_key: undefined, timeout_ms: DIRECT_CALL_TIMEOUT_MS },
    context: { session_id: session, participants: [] },
  }),
  task: message => taskMessage(message, 'worker', `[来自 ${message.sender} 的任务 ref=T-1a2b3c4d]\n${message.body}`),
  'task-result': message =>
    taskMessage(
      message,
      'manager',
      `[任务完成] ref=T-1a2b3c4d | Worker：${message.sender} | 任务：-\n---\n${message.body}`,
      {
        task_id: `1a2b3c4d${randomUUID().slice(8)}`,
      },
    ),
}

/** The id of a new conversation in a group. */
export function newBcnSession(group = 'grp_1'): string {
  return `${group}:${randomUUID().slice(0, 8)}`
}

export function buildDownlink(kind: 'send' | 'inject', bot: BcnBot, body: string, options: MessageOptions): Downlink {
  const { variant = 'chat', session = newBcnSession(), runId = randomUUID() } = options
  const from = options.from ?? (['chat', 'group', 'queued'].includes(variant) ? PERSON : PEER_BOT)
  const [group = session] = session.split(':')
  const differences = DIFFERENCES[variant]({ body, runId, session, group, sender: from.name })
  const { text = body, role = 'user', source = 'api', timestamp = Date.now() } = differences
  const self = `${bot.name}(${bot.id})`
  const isSend = kind === 'send'
  const params = {
    session_key: session,
    bcs_group_id: group,
    bcs_session_id: session,
    idempotency_key: runId,
    deliver: true,
    channel: { source, actor_id: from.id, actor_name: from.name },
    message: { role, timestamp, content: [{ type: 'text', text }] },
    session_context: {
      session_id: group,
      participants: [self],
      originator: self,
      from: `${from.name}(${from.id})`,
      from_bot_id: from.id,
      recipient: bot.id,
      recipient_name: bot.name,
      delivery_type: kind,
      you_are_mentioned: isSend,
      is_sender: false,
      mentions: isSend ? [bot.id] : [],
      message: body,
      ...differences.context,
      ...options.context,
    },
    ...differences.params,
    ...(options.timeoutMs !== undefined && { timeout_ms: options.timeoutMs }),
    ...(!isSend && { idempotency_key: undefined, timeout_ms: undefined }),
    ...options.params,
  }
  return { runId, frameId: variant === 'queued' ? randomUUID() : runId, session, variant, params }
}
