// What a script is made of. One step answers one model request; an array joins several parts into one step.
import { until } from '../until.ts'
import type { ModelRequest } from './request.ts'

export interface TokenUsage {
  /** All prompt tokens, the cached ones included. */
  input: number
  output: number
  cached?: number
}

export type Part =
  | { kind: 'text' | 'reasoning'; text: string }
  | { kind: 'call'; name: string; args: unknown }
  | { kind: 'usage'; usage: TokenUsage }
  | { kind: 'finish'; reason: string }
  | { kind: 'failure'; status: number; message: string }
  | { kind: 'break' }
  | Hold

export type Step = Part | Step[] | ((request: ModelRequest) => Step | Promise<Step>)

/** Keeps each request that reaches it open until `release`. Parts before it have been streamed by then. */
export class Hold {
  readonly kind = 'hold'
  readonly requests: ModelRequest[] = []
  readonly #released = Promise.withResolvers<void>()

  /** Resolves with the latest of them, once `count` requests have come this far. */
  reached(count = 1): Promise<ModelRequest> {
    return until(`${count} model request(s) to reach a hold`, () => this.requests[count - 1])
  }

  /** Resolves once DSH has hung up on a held request. */
  abandoned(): Promise<ModelRequest> {
    return until('DSH to abandon a held model request', () => this.requests.find(request => request.abandoned))
  }

  /** Later requests pass straight through. */
  release(): void {
    this.#released.resolve()
  }

  enter(request: ModelRequest): Promise<void> {
    this.requests.push(request)
    return this.#released.promise
  }
}

export const hold = (): Hold => new Hold()

/** Each argument is streamed as a chunk of its own. */
export const says = (...chunks: string[]): Step => chunks.map(text => ({ kind: 'text', text }))

export const thinks = (text: string): Step => ({ kind: 'reasoning', text })

export const uses = (usage: TokenUsage): Step => ({ kind: 'usage', usage })

/** `length` is how a provider reports that the answer hit its token limit. */
export const finishes = (reason: string): Step => ({ kind: 'finish', reason })

/** A string is sent as the raw arguments, so that it can be malformed. */
export const calls = (name: string, args: unknown = {}): Step => ({ kind: 'call', name, args })

export const runs = (command: string, moreArgs: object = {}): Step =>
  calls('bash', { command, description: 'Run a scripted command', ...moreArgs })

/** A shell command that DSH runs only once it is approved. */
export const runsEscalated = (command: string): Step =>
  runs(command, { sandbox_permissions: 'danger-full-access', justification: 'The script asks for full access.' })

export interface ScriptedQuestion {
  id: string
  question: string
  header?: string
  options?: { label: string; description?: string }[]
  multi_select?: boolean
}

/** Outside `web`, the tool needs the interaction bridge or the row `@deepseek-ai/dsh-tool-ask-user`. */
export const asks = (...questions: ScriptedQuestion[]): Step => calls('ask_user_question', { questions })

/** Says what the last tool call returned. */
export const reportsToolResult = (): Step => request => says(request.toolResults.at(-1) ?? 'No tool has run.')

/** DSH gives up on a 400 at once, and retries a 500 for about 16 s. */
export const fails = (status = 400, message = 'The script refuses this request.'): Step => ({
  kind: 'failure',
  status,
  message,
})

/** Ends the stream without its closing marker, as a lost connection does. */
export const breaksOff = (): Step => ({ kind: 'break' })
