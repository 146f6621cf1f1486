// Reads DSH's chat-completions request into what tests ask about.
import type { IncomingHttpHeaders } from 'node:http'
import { z } from 'zod'

/** DSH adds user messages of its own after the prompt. */
const HOST_MESSAGE = /^(Current runtime context|<system-reminder>)/

const WireRequest = z.object({
  model: z.string(),
  messages: z.array(
    z.object({
      role: z.string(),
      content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
    }),
  ),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).optional(),
  max_tokens: z.number().optional(),
})

export interface ModelMessage {
  role: string
  text: string
}

export interface ModelRequest {
  purpose: 'turn' | 'title' | 'compaction'
  sessionId: string | undefined
  model: string
  system: string
  /** The whole history, less the system prompt. */
  messages: ModelMessage[]
  /** The last user message that is not DSH's own. */
  prompt: string
  /** How many answers the model has given since that prompt. */
  step: number
  /** Results of the tool calls since that prompt. */
  toolResults: string[]
  /** Names of the tools on offer. */
  tools: string[]
  headers: IncomingHttpHeaders
  /** The JSON text as it arrived. */
  body: string
  /** When the last of it arrived, on the clock of `performance.now()`. */
  atMs: number
  /** DSH hung up before the answer was complete. */
  abandoned: boolean
}

export function readModelRequest(headers: IncomingHttpHeaders, body: string): ModelRequest {
  const atMs = performance.now()
  const wire = WireRequest.parse(JSON.parse(body))
  const all = wire.messages.map(({ role, content }) => ({
    role,
    text: Array.isArray(content) ? content.map(part => part.text ?? '').join('') : (content ?? ''),
  }))
  const promptIndex = all.findLastIndex(message => message.role === 'user' && !HOST_MESSAGE.test(message.text))
  const sincePrompt = all.slice(promptIndex + 1)
  const isTitle = !wire.tools && wire.max_tokens === 64
  return {
    purpose: headers['x-deepseek-harness-compact'] ? 'compaction' : isTitle ? 'title' : 'turn',
    sessionId: headers['x-deepseek-harness-session-id']?.toString(),
    model: wire.model,
    system: textsOf(all, 'system').join('\n'),
    messages: all.filter(message => message.role !== 'system'),
    prompt: all[promptIndex]?.text ?? '',
    step: textsOf(sincePrompt, 'assistant').length,
    toolResults: textsOf(sincePrompt, 'tool'),
    tools: wire.tools?.map(tool => tool.function.name) ?? [],
    headers,
    body,
    atMs,
    abandoned: false,
  }
}

function textsOf(messages: ModelMessage[], role: string): string[] {
  return messages.filter(message => message.role === role).map(message => message.text)
}
