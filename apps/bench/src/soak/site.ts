// A network as the people on it see it. Nothing here waits, since any message may be lost.
import type { Dsh, ModelRequest, PatchEntry, StandIn, Step } from '@workhitch/dsh-testkit'
import type { Job } from './plan.ts'

/** Short, so that the worker gives up on a silent server within the time of a fault. */
export const LINK_TIMEOUT_MS = 2000

export interface Site {
  servers: StandIn[]
  env: Record<string, string | undefined>
  credentials?: Record<string, string>
  /** Its entries of the profile patch, with these settings on the network's own row. */
  rows(settings: object): PatchEntry[]
  /** Runs before DSH first starts. */
  prepare?(dsh: Dsh): Promise<void>
  /** False while a server that has no mailbox knows that the worker is away. */
  canSend(): boolean
  /** Starts a conversation, and returns the function that sends each of its messages. */
  open(dsh: Dsh): (text: string) => Order
  /** A call that a plain job makes to the network's own tools. */
  toolCall?(job: Job, request: ModelRequest): Step
  /** Ends the worker's token. Returns what gives it a new one: credentials to store, or nothing if `rows` has it. */
  expireToken(): () => Record<string, string> | undefined
  /** A cancel that overtakes the worker's claim would be overwritten by it. */
  cancelsOnlyBegunRuns?: boolean
  /** Every secret that the worker has been given. */
  secrets(): string[]
  /** One of them that never expires, so that the worker must always know it. */
  lastingSecret?: string
  /** All that the worker has sent, less the fields in which it authenticates. */
  received(): string
  /** What the worker did against the protocol, or left undone. */
  complaints?(): string[]
}

/** One message that was sent. Its actions need `canSend`. */
export interface Order {
  /** `unacknowledged` is for a message whose socket closed before the worker showed that it had read it. */
  receipt(): 'accepted' | 'pending' | 'unacknowledged'
  /** A repeat counts, unless the protocol makes it harmless. */
  endings(): Ending[]
  redeliver(): void
  cancel(): void
  isAsking(): boolean
  /** Answers the approval that is shown. */
  decide(allow: boolean): void
}

export interface Ending {
  state: 'completed' | 'failed' | 'cancelled'
  text: string
  /** When the worker sent it, where that can be after the person has ended the run and stopped looking. */
  sentAtMs?: number
}

/** For the reply to a request that a fault may swallow. */
export function ignore(): void {}
