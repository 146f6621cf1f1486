// What the tools do as a manager of the community. Every write is in the audit log before it is sent.
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import { describeError, LinkError, withAnySignal } from '@workhitch/dsh-kit'
import { Api, NotSent, VkRefusal } from '../api.ts'
import type { Row } from '../config.ts'
import { appendEntry } from './audit-log.ts'

/** VK's unknown and internal errors, which can come after the write has been made. */
const INCONCLUSIVE_CODES = [1, 10]

/** One tool call's way to VK. */
export interface Errand {
  api: Api
  groupId: number
  /** Logs the write, makes it, and logs how it went. Nothing is sent if the log cannot be written. */
  write<Result>(
    this: void,
    details: object,
    signal: AbortSignal,
    send: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result>
}

export class Manager {
  readonly #ctx: Context
  readonly #row: Row
  readonly #unloading = new AbortController()
  readonly #writes = new Set<Promise<unknown>>()
  /** Made by the first call, so that a bad setting is that call's error and not DSH's. */
  #api: Api | undefined

  constructor(ctx: Context, row: Row) {
    this.#ctx = ctx
    this.#row = row
  }

  /** Call it before asking for approval: nobody should be asked about what cannot be done. */
  async errand(exec: ToolExecution): Promise<Errand> {
    const { workhitch, workhitchTaskTools } = this.#ctx
    const run = workhitchTaskTools.runOf(exec)
    const api = (this.#api ??= new Api(this.#ctx, this.#row, secret => workhitch.addSecret(secret)))
    const { id: groupId } = await api
      .token('user')
      .then(() => api.community(exec.signal))
      .catch((error: unknown) => {
        throw new Error(`${exec.name} cannot work: ${explained(error)}`)
      })
    const caller = { tool: exec.name, call: exec.callId, session: exec.agent?.id, network: run?.network, run: run?.id }
    const file = join(workhitch.stateFolder, `${encodeURIComponent(this.#row.id)}-audit.jsonl`)
    const log = (fields: object): void =>
      appendEntry(file, workhitch.redact({ at: new Date().toISOString(), ...caller, groupId, ...fields }))
    return {
      api,
      groupId,
      write: (details, signal, send) => {
        const writing = withAnySignal([signal, this.#unloading.signal], either => logged(log, details, either, send))
        this.#writes.add(writing)
        return writing.finally(() => this.#writes.delete(writing))
      },
    }
  }

  async close(): Promise<void> {
    this.#unloading.abort(new Error("the plugin's row was reloaded"))
    await Promise.allSettled(this.#writes)
  }
}

/** What became of a write that threw. */
export function fateOf(error: unknown): 'refused' | 'skipped' | 'unknown' {
  if (error instanceof VkRefusal) return INCONCLUSIVE_CODES.includes(error.code) ? 'unknown' : 'refused'
  return error instanceof NotSent ? 'skipped' : 'unknown'
}

export function explained(error: unknown): string {
  return [describeError(error), error instanceof LinkError && error.remedy].filter(Boolean).join('. ')
}

async function logged<Result>(
  log: (fields: object) => void,
  details: object,
  signal: AbortSignal,
  send: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  try {
    signal.throwIfAborted()
    log({ ...details, state: 'sending' })
  } catch (error) {
    throw new NotSent(error)
  }
  const logOutcome = (fields: object): void => {
    try {
      log({ ...details, ...fields })
    } catch {
      // The write stays on record as `sending`, and the agent must still learn what VK said.
    }
  }
  try {
    const result = await send(signal)
    logOutcome({ state: 'done', result })
    return result
  } catch (error) {
    logOutcome({ state: fateOf(error), error: describeError(error) })
    throw error
  }
}
