// The shape of a V3 run event, and the checks that one must pass, in the server's order.
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { BcnConnection } from './connection.ts'
import { DispatchError, type EventFrame, parseOrRefuse, unsigned } from './frames.ts'
import type { BcnServer } from './server.ts'

const nonBlank = z.string().regex(/\S/)
const text = z.string().nullish()
const Envelope = z.looseObject({ runId: nonBlank, sessionId: nonBlank, seq: unsigned, ts: unsigned })
const errorFields = { content: text, errorMessage: text, errorCode: text, errorKind: text }

const Chat = Envelope.extend({
  state: z.enum(['delta', 'final', 'error', 'aborted']),
  deltaText: text,
  message: z.looseObject({ content: z.array(z.looseObject({ text })) }).nullish(),
  ...errorFields,
})

const Tool = Envelope.extend({
  stream: z.literal('tool'),
  phase: z.enum(['start', 'update', 'result']),
  name: nonBlank.optional(),
  toolName: nonBlank.optional(),
  toolCallId: nonBlank,
  result: z.unknown().optional(),
  isError: z.boolean().optional(),
  exitCode: z.int().nullish(),
  durationMs: z.int().nullish(),
})
  .refine(tool => tool.name ?? tool.toolName, 'a tool event needs a name')
  .refine(
    tool => tool.phase !== 'result' || (tool.result !== undefined && tool.result !== null && 'isError' in tool),
    'a tool result needs result and isError',
  )

const Agent = z.discriminatedUnion('stream', [
  Tool,
  Envelope.extend({ stream: z.literal('thinking'), delta: text, deltaText: text }),
  Envelope.extend({ stream: z.literal('lifecycle'), phase: z.enum(['start', 'end']) }),
  Envelope.extend({ stream: z.enum(['phase', 'assistant']) }),
  Envelope.extend({ stream: z.literal('error'), ...errorFields }),
])

const Interaction = Envelope.extend({
  phase: z.enum(['requested', 'resolved']),
  kind: z.enum(['exec', 'mode_switch', 'ask_user']),
  interactionId: nonBlank,
})

const RunEvent = z.discriminatedUnion('event', [
  z.object({ event: z.literal('chat'), payload: Chat }),
  z.object({ event: z.literal('agent'), payload: Agent }),
  z.object({ event: z.literal('interaction'), payload: Interaction }),
])

export type BcnRunEvent = z.infer<typeof RunEvent>
export type BcnChatPayload = z.infer<typeof Chat>
export type BcnToolPayload = z.infer<typeof Tool>

export interface BcnEnding {
  state: 'final' | 'error' | 'aborted'
  /** The event's own text, or the error as people are shown it. */
  text: string
  /** Empty where a reply, and not an event, ended the run. */
  payload: Record<string, unknown>
}

export function chatText(payload: BcnChatPayload): string | undefined {
  return payload.message?.content.map(block => block.text ?? '').join('') ?? payload.content ?? undefined
}

export function endingOf({ event, payload }: BcnRunEvent): BcnEnding | undefined {
  if (event === 'agent' && payload.stream === 'error') {
    return { state: 'error', text: payload.content ?? payload.errorMessage ?? '', payload }
  }
  if (event !== 'chat' || payload.state === 'delta') return undefined
  const fallback = payload.state === 'error' ? payload.errorMessage : undefined
  return { state: payload.state, text: chatText(payload) ?? fallback ?? '', payload }
}

export function receiveRunEvent(server: BcnServer, connection: BcnConnection, frame: EventFrame): void {
  if (!connection.bot) return
  if (connection.protocolVersion !== 3) throw new DispatchError('The stand-in takes run events on version 3 only')
  const event = parseOrRefuse(RunEvent, frame, 'invalid V3 run event')
  const { payload } = event
  const { runId, seq } = payload
  if ((frame.seq ?? seq) !== seq) throw rejection('frame seq does not match payload seq')
  const run = server.runs.get(runId)
  if (!run) throw rejection('runId is unknown')
  if (run.bot !== connection.bot || run.session !== payload.sessionId) throw rejection('run identity mismatch')

  run.offered.push(event)
  const last = connection.lastEvents.get(runId)
  if (endingOf(event) && isDeepStrictEqual(last?.payload, payload)) return
  if (run.ending || run.isExpired) throw rejection('run is terminal or expired')
  if (last && seq <= last.seq) throw rejection('seq is duplicate or regressed')
  for (const processor of server.eventProcessors) processor(event, run)
  connection.lastEvents.set(runId, { seq, payload })
  run.accept(event)
}

function rejection(reason: string): DispatchError {
  return new DispatchError(`Invalid frame format: V3 event ${reason}`)
}
