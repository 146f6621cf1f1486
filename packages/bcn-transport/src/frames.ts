// The socket's envelopes, as they arrive.
import * as z from 'zod'
import { parseJson } from './json.ts'

/** The id under which the server reports a frame that it could not handle, whichever frame that was. */
export const UNCORRELATED = 'error'
const HEAD_BYTES = 4096

const responseSchema = z.object({
  type: z.literal('res'),
  id: z.string(),
  ok: z.boolean(),
  payload: z.unknown().optional(),
  error: z
    .object({ code: z.string(), message: z.string().catch('') })
    .catch({ code: 'unknown_error', message: 'the server gave no reason' }),
})
const frameSchema = z.union([
  z.object({ type: z.literal('req'), id: z.string(), method: z.string(), params: z.unknown().optional() }),
  responseSchema,
  z.object({ type: z.literal('event'), event: z.string(), payload: z.unknown().optional() }),
])

/** `error` means something only where `ok` is false. */
export type ResponseFrame = z.output<typeof responseSchema>
export type ServerError = ResponseFrame['error']

/** A frame that was too long or malformed, but whose sender can still be told. */
export interface BadFrame {
  type: 'bad-req' | 'bad-res'
  id: string
  code: 'BCN_TOO_LARGE' | 'BCN_INVALID'
  message: string
}

export type Frame = z.output<typeof frameSchema> | BadFrame

/** `undefined` for rubbish with no id. Of an oversized frame only the head is read. */
export function decodeFrame(utf8: Buffer, maxBytes: number): Frame | undefined {
  if (utf8.length > maxBytes) {
    return badFrame(
      utf8,
      'BCN_TOO_LARGE',
      `the frame has ${utf8.length} bytes; this Bot takes at most ${maxBytes} (maxFrameBytes). Send less at once.`,
    )
  }
  return parseJson(frameSchema, utf8.toString()) ?? badFrame(utf8, 'BCN_INVALID', 'the frame is malformed')
}

function badFrame(utf8: Buffer, code: BadFrame['code'], message: string): BadFrame | undefined {
  const fields = leadingFields(utf8.toString('utf8', 0, HEAD_BYTES))
  const id = fields.get('id')
  // With sorted keys `type` comes last, and only `method` tells a request.
  const type = fields.get('type') ?? (fields.has('method') ? 'req' : 'res')
  return id !== undefined && (type === 'req' || type === 'res') ? { type: `bad-${type}`, id, code, message } : undefined
}

/** The string fields of a JSON object, up to its first nested value or fault. */
function leadingFields(head: string): Map<string, string | undefined> {
  const field = /\s*[{,]\s*"(\w+)"\s*:\s*("(?:[^"\\]|\\.)*"|[\w.+-]+)/gy
  return new Map(head.matchAll(field).map(([, key = '', value = '']) => [key, parseJson(z.string(), value)]))
}
