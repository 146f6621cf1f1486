// How a tool reaches the server. A request is sent once; a failure says whether it may have had an effect.
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { BcnRequestError } from '@workhitch/dsh-bcn-transport'
import type {} from '@workhitch/dsh-task-tools'
import type * as z from 'zod'
import type { BcnRun } from '../run-data.ts'
import type { Uplink } from '../uplink.ts'

/** How long a call waits for the link to return, and then for the server's reply. */
const WAIT_MS = 30_000

/** The server may or may not have acted. */
export class UnknownOutcome extends Error {}

export class ServerCalls {
  readonly #workhitch: Context['workhitch']
  readonly #taskTools: Context['workhitchTaskTools']
  readonly #uplink: Uplink

  constructor(ctx: Context, uplink: Uplink) {
    this.#workhitch = ctx.workhitch
    this.#taskTools = ctx.workhitchTaskTools
    this.#uplink = uplink
  }

  runOf(exec: ToolExecution): BcnRun {
    const run = this.#taskTools.runOf(exec)
    if (!run) throw new Error('NO_BCN_RUN: this turn answers no BCN message.')
    return run as BcnRun
  }

  mask<Value>(value: Value): Value {
    return this.#workhitch.redact(value)
  }

  async request<Reply>(exec: ToolExecution, method: string, params: object, schema: z.ZodType<Reply>): Promise<Reply> {
    const { callId, name, signal } = exec
    const progress = this.#uplink.progressOf(this.runOf(exec))
    const connection = await this.#uplink
      .connected(AbortSignal.any([signal, AbortSignal.timeout(WAIT_MS)]))
      .catch(() => {
        throw new Error('BCN_NOT_CONNECTED: the link to BCN is down, so nothing was sent.')
      })
    // The server takes a dispatch as made for the run's sender only if it has seen the call start, with these arguments.
    await progress.announce({ callId, name, args: this.mask(exec.arguments) }, connection)
    const payload = await connection
      .request(method, this.mask(params), { signal, timeoutMs: WAIT_MS })
      .catch(({ code, message, outcome }: BcnRequestError) => {
        if (outcome === 'unknown') throw new UnknownOutcome(`${code}: ${message}. The server may have carried it out.`)
        throw new Error(`${code}: ${message}`)
      })
    const reply = schema.safeParse(payload)
    if (!reply.success) throw new UnknownOutcome(`INVALID_RESPONSE: the reply to ${method} cannot be read.`)
    return reply.data
  }
}

export function check(isValid: boolean, rule: string): void {
  if (!isValid) throw new Error(`INVALID_PARAMS: ${rule}.`)
}

/** What the model reads: the result as JSON, and then what follows from it. */
export function rendered(value: unknown, advice = ''): { type: 'text'; text: string }[] {
  return [{ type: 'text', text: `${JSON.stringify(value)}\n${advice}`.trim() }]
}

export const OK = { type: 'boolean', const: true, required: true } as const
export const REQUIRED_TEXT = { type: 'string', required: true } as const
