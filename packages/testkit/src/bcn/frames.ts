// The three envelopes of the Bot socket, and the two ways in which the server refuses a frame.
import { z } from 'zod'

export const unsigned = z.int().nonnegative()

const Request = z.object({ type: z.literal('req'), id: z.string(), method: z.string(), params: z.unknown().optional() })
const Response = z.object({
  type: z.literal('res'),
  id: z.string(),
  ok: z.boolean(),
  payload: z.unknown().optional(),
  error: z.looseObject({ code: z.string(), message: z.string(), retryable: z.boolean().optional() }).nullish(),
})
const Event = z.object({
  type: z.literal('event'),
  event: z.string(),
  payload: z.unknown().optional(),
  seq: unsigned.nullish(),
})
export const Frame = z.discriminatedUnion('type', [Request, Response, Event])

export type Frame = z.infer<typeof Frame>
export type RequestFrame = z.infer<typeof Request>
export type ResponseFrame = z.infer<typeof Response>
export type EventFrame = z.infer<typeof Event>

/** Reported under the literal id `error`. A request that is refused this way gets no reply of its own. */
export class DispatchError extends Error {}

/** Reported under the request's id. */
export class RequestError extends Error {
  readonly code: string
  /** The server then closes the socket, and leaves `retryable` out. */
  readonly closes: boolean

  constructor(code: string, message: string, closes = false) {
    super(message)
    this.code = code
    this.closes = closes
  }
}

export function parseOrRefuse<Value>(schema: z.ZodType<Value>, value: unknown, what: string): Value {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  throw new DispatchError(`Invalid frame format: ${what}: ${z.prettifyError(parsed.error)}`)
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
