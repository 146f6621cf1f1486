import type * as z from 'zod'

/** `undefined` for anything but JSON of that shape. No error is passed on, since it would quote the text. */
export function parseJson<Value>(schema: z.ZodType<Value>, text: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(text))
  } catch {
    return undefined
  }
}

/** JSON that the server can read: it refuses half a surrogate pair, which cutting a string can leave behind. */
export function encodeJson(value: object): Buffer {
  // `JSON.stringify` escapes only the unpaired ones.
  return Buffer.from(
    JSON.stringify(value).replace(/\\\\|\\ud[89a-f]../g, found => (found.length > 2 ? '\uFFFD' : found)),
  )
}
