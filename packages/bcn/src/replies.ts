import type { BcnReply } from '@workhitch/dsh-bcn-transport'
import type { z } from 'zod'

export function accepted(payload: object): BcnReply {
  return { ok: true, payload }
}

/** The server reads `NOT_FOUND` as "method unsupported", so it is never the code for a missing run. */
export function refused(code: string, message: string): BcnReply {
  return { ok: false, error: { code, message } }
}

/** Calls the handler with params that have passed their schema, and refuses any others by field name. */
export function withParams<Params, Reply>(
  schema: z.ZodType<Params>,
  params: unknown,
  handle: (params: Params) => Reply,
): Reply | BcnReply {
  const parsed = schema.safeParse(params)
  if (parsed.success) return handle(parsed.data)
  const faults = parsed.error.issues
    .slice(0, 3)
    .map(issue => `${['params', ...issue.path].join('.')}: ${issue.message}`)
  return refused('INVALID_REQUEST', `${faults.join('; ')}. This Bot speaks BCN protocol V3.`)
}
