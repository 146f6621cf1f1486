// Calls VK's methods, as the community or as one of its managers, within the rate that each token is allowed.
import type { Context } from '@deepseek-ai/cordis'
import { LinkError, readCredential } from '@workhitch/dsh-kit'
import { type Egress, openEgress } from '@workhitch/dsh-kit/net'
import * as z from 'zod'
import type { Row } from './config.ts'
import { parseSettings } from './settings.ts'

const TIMEOUT_MS = 30_000
const BAD_TOKEN = [5, 27, 28, 1117]

const Failure = z.object({ error: z.object({ error_code: z.number(), error_msg: z.string().default('') }) })
const Community = z.object({ id: z.number(), name: z.string() })

type Caller = 'community' | 'user'

/** VK has answered with an error. */
export class VkRefusal extends LinkError {
  readonly code: number

  constructor(method: string, code: number, message: string, variable: string) {
    const fatal = BAD_TOKEN.includes(code)
    const remedy = fatal ? `Set ${variable} to a valid token` : undefined
    super(`VK refused ${method}: ${message} (error ${code})`, { fatal, remedy })
    this.code = code
  }
}

export class NotSent extends Error {
  constructor(cause: unknown) {
    super('the call was not sent', { cause })
  }
}

export class Api {
  readonly egress: Egress
  readonly #ctx: Context
  readonly #row: Row
  readonly #url: URL
  readonly #onSecret: (secret: string) => void

  /** Throws for a bad setting. */
  constructor(ctx: Context, row: Row, onSecret: (secret: string) => void) {
    const { apiUrl, allowedRanges } = parseSettings(row)
    this.egress = openEgress(ctx, apiUrl, allowedRanges)
    this.#ctx = ctx
    this.#row = row
    this.#url = apiUrl
    this.#onSecret = onSecret
  }

  /** Read for every call, so that a new one needs no restart. */
  async token(caller: Caller): Promise<string> {
    const variable = this.#row.variables[caller]
    const token = await readCredential(this.#ctx, variable)
    const remedy = `Set ${variable} in the environment or in DSH's credentials`
    if (!token) throw new LinkError(`there is no ${caller} token`, { remedy, fatal: true })
    this.#onSecret(token)
    return token
  }

  async community(signal?: AbortSignal): Promise<z.output<typeof Community>> {
    const groups = z.object({ groups: z.tuple([Community]) })
    return (await this.call('community', 'groups.getById', {}, groups, signal)).groups[0]
  }

  async call<Result>(
    caller: Caller,
    method: string,
    params: Record<string, string | number | undefined>,
    result: z.ZodType<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    const token = await this.token(caller)
    const body = new URLSearchParams({ v: '5.199' })
    for (const [name, value] of Object.entries(params)) if (value !== undefined) body.set(name, String(value))
    const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body, timeoutMs: TIMEOUT_MS }
    const reply = await this.#paced(caller, async () => {
      if (signal?.aborted) throw new NotSent(signal.reason)
      return this.egress.json(new URL(`method/${method}`, this.#url), { ...request, signal })
    })
    const { error } = Failure.safeParse(reply).data ?? {}
    if (!error) return expected(z.object({ response: result }), reply, method).response
    const message = error.error_msg.replaceAll(token, '[redacted]')
    throw new VkRefusal(method, error.error_code, message, this.#row.variables[caller])
  }

  /** A call keeps its place until a second after its answer, so no delay on the way can crowd VK's own second. */
  async #paced(caller: Caller, call: () => Promise<unknown>): Promise<unknown> {
    const places = this.#row.callsPerSecond[caller]
    const leave = await new Promise<() => void>(enter => void places(() => new Promise<void>(enter)))
    return call().finally(() => setTimeout(leave, 1000))
  }
}

export function expected<Value>(schema: z.ZodType<Value>, reply: unknown, from: string): Value {
  const parsed = schema.safeParse(reply)
  if (!parsed.success) throw new LinkError(`the answer of ${from} is not in VK's format`)
  return parsed.data
}
