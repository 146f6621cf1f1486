// One vocabulary for what agents do, over the feeds and message shapes of both DSH lines. Reasoning is left out.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { StreamChunk, TokenUsage } from '@deepseek-ai/dsh-llm'
import type { Session, SessionEvent, TurnEndReason } from '@deepseek-ai/dsh-session'
import { textOf } from './messages.ts'
import { listen } from './services.ts'

export type TurnEvent =
  /** `senderId` is the session of the subagent that the message comes from. */
  | { type: 'claimed'; messageId: string; isFromLocalUser: boolean; senderId?: string }
  | { type: 'discarded'; messageId: string }
  | { type: 'step-started' }
  | { type: 'message-logged'; messageId: string }
  /** The model is still answering. `text` is empty for any other kind of progress. */
  | { type: 'chunk'; text: string }
  | { type: 'step-committed'; text: string; inputTokens: number; outputTokens: number }
  | { type: 'tool-call'; callId: string; name: string; arguments: string }
  | { type: 'tool-result'; callId: string; text: string; isError: boolean }
  | { type: 'turn-ended'; reason: TurnEndReason }
  | { type: 'idle' }
  | { type: 'disposed' }

interface ToolResult {
  content: { type: string; text?: string }[]
  isError?: boolean
}

/** Hears every agent of the process. The listener runs inside DSH's own call, so it must not append to the session. */
export function followTurns(ctx: Context, listener: (session: Session, event: TurnEvent) => void): void {
  ctx.on('agent/inbox/claimed', ({ agent, message }) =>
    listener(agent.session, {
      type: 'claimed',
      messageId: message.id,
      isFromLocalUser: message.source.kind === 'user',
      senderId: (message.source as { senderSessionId?: string }).senderSessionId,
    }),
  )
  ctx.on('agent/inbox/discarded', ({ agent, message }) =>
    listener(agent.session, { type: 'discarded', messageId: message.id }),
  )
  ctx.on('agent/status', ({ agent, status }) => {
    if (status === 'idle') listener(agent.session, { type: 'idle' })
  })
  ctx.on('agent/disposed', ({ agent }) => listener(agent.session, { type: 'disposed' }))
  ctx.on('session/event', (session, logged) => {
    const event = fromLog(logged)
    if (event) listener(session, event)
  })
  // 0.2 keeps chunks out of the log.
  listen(ctx, 'agent/assistant-stream', ({ agent, frame }: { agent: Agent; frame: { chunk?: StreamChunk } }) => {
    const event = frame.chunk && fromChunk(frame.chunk)
    if (event) listener(agent.session, event)
  })
}

/** Other chunks also come from attempts that produced nothing. */
function fromChunk(chunk: StreamChunk): TurnEvent | undefined {
  if (!chunk.type.endsWith('-delta')) return undefined
  return { type: 'chunk', text: chunk.type === 'text-delta' ? chunk.text : '' }
}

function fromLog({ type, data }: SessionEvent): TurnEvent | undefined {
  switch (type) {
    case 'step/start':
      return { type: 'step-started' }
    case 'user/message':
      return { type: 'message-logged', messageId: data.id }
    case 'assistant/chunk':
      return fromChunk(data.chunk)
    case 'assistant/message':
      return { type: 'step-committed', text: textOf(data.message.content), ...tokensOf(data.usage) }
    case 'tool/call':
      return { type: 'tool-call', callId: data.callId, name: data.name, arguments: data.arguments }
    case 'tool/result': {
      // rc.8 wraps the result in a block of a user message; on 0.2 the message is the result.
      const result = ((data.message.role as string) === 'tool' ? data.message : data.message.content[0]) as ToolResult
      const { callId } = data.message.source
      return { type: 'tool-result', callId, text: textOf(result.content), isError: result.isError === true }
    }
    case 'turn/end':
      return { type: 'turn-ended', reason: data.reason }
    default:
      return undefined
  }
}

/** DSH counts cached input apart from `inputTokens`. */
function tokensOf(usage: TokenUsage | undefined): { inputTokens: number; outputTokens: number } {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage ?? {}
  return { inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens, outputTokens }
}
