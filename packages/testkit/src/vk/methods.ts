// What the stand-in's methods share: VK's errors, and the kinds of token.
import * as z from 'zod'

export type TokenKind = 'community' | 'user'

export interface Method {
  /** The tokens that it takes. */
  tokens: TokenKind[]
  run(params: Record<string, string>): unknown
}

export class VkError extends Error {
  readonly code: number

  constructor(code: number, message: string) {
    super(message)
    this.code = code
  }
}

export const integer = z
  .string()
  .regex(/^-?\d+$/)
  .transform(Number)

export function jsonText<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  const parsed = z.string().transform((text, context): unknown => {
    try {
      return JSON.parse(text)
    } catch {
      context.addIssue('is not JSON')
      return z.NEVER
    }
  })
  return parsed.pipe(schema)
}

export function checked<Value>(schema: z.ZodType<Value>, given: unknown, code = 100): Value {
  const parsed = schema.safeParse(given)
  if (!parsed.success) throw new VkError(code, `Invalid parameter: ${z.prettifyError(parsed.error)}`)
  return parsed.data
}
