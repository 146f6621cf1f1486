// How a network describes itself to the contract suite.
import type { Dsh, Environment } from '../dsh/dsh.ts'
import type { PatchEntry } from '../dsh/home.ts'
import type { StandIn } from '../server/stand-in.ts'

export interface ContractNetwork {
  /** The id of the network's row, as link lines print it. */
  id: string
  /** The core and the network, and no interaction bridge. */
  packages: string[]
  profile?: string
  start(): Promise<FarSide>
}

/** Keys that the core reads from every network's row. */
export interface RowSettings {
  maxRunningRuns?: number
  maxRunMs?: number
  maxRunTokens?: number
  maxDailyTokens?: number
  permission?: string
  remoteApprovals?: boolean
  allowFrom?: string[]
  shareToolsOf?: string[]
}

/** A running stand-in, seen as the people on the network see it. A case is skipped if it needs an absent method. */
export interface FarSide {
  server: StandIn
  env: Environment
  credentials?: Record<string, string>
  /** The network's entries of the profile patch. They should make it reconnect quickly. */
  rows(settings: RowSettings): PatchEntry[]
  /** Entries that make a harmless edit to other rows that the link depends on. */
  linkEdits?: PatchEntry[]
  /** Starts a conversation. Resolves once the sender may take it that the work is accepted. */
  assign(text: string, dsh: Dsh): Promise<Assignment>
  /** Makes the server refuse the worker's credential. Returns what an operator would do about it. */
  refuseCredential(dsh: Dsh): () => void | Promise<void>
  /** Stalls what the server sends from the next answer on, for a worker that reads before it answers. */
  stallConfirmation?(): void
  /** Sends things that the protocol does not allow. */
  sendRubbish(): void | Promise<void>
  /** Every secret that the worker has been given so far. */
  secrets(): string[]
  /** All that the worker has sent, less the fields in which it authenticates. */
  received(): string
  /** The id under which `assign` sends, where the network identifies senders. */
  sender?: string
  /** A sender who is not allowed gets no reply, since the account is public. */
  ignoresStrangers?: boolean
  /** The most runs that the network lets a worker have under way. */
  maxRunningRuns?: number
  /** Waiting work stays on the server, so the worker's queue never fills and nothing starts while it is offline. */
  keepsQueue?: boolean
  /** An answer shows the last step's text only. */
  showsLastStepOnly?: boolean
  /** A request that is sent again on a new connection becomes a second card. */
  repeatsCards?: boolean
  /** A longer answer is cut. */
  maxAnswerLength?: number
}

export interface Assignment {
  /** Each ending that the worker has sent. A repeat counts, unless the protocol makes it harmless. */
  endings(): SeenEnding[]
  /** Delivers the same work once more. */
  redeliver(): Promise<void>
  /** Sends more work in the same conversation. */
  followUp?(text: string): Promise<Assignment>
  cancel?(): Promise<void>
  /** The approvals and questions that people were shown, oldest first. A repeat counts if it made a second card. */
  requests?(): SeenRequest[]
}

export interface SeenRequest {
  /** All that a person can read in it. */
  text: string
  allow(): Promise<unknown>
  deny(): Promise<unknown>
  /** Answers an approval with something that was not offered. */
  answerUnclearly(): Promise<unknown>
  /** Picks an option of a question. */
  choose(label: string): Promise<unknown>
}

export interface SeenEnding {
  /** An interrupted run is `failed`. */
  state: 'completed' | 'failed' | 'cancelled'
  /** The answer or the error, as people read it. */
  text: string
}
