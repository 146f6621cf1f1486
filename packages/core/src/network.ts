// The seam between the core and a network: the network translates its wire, and the core does the rest.
import type { LinkStatus } from '@workhitch/dsh-link'
import type { Ending, Failure, Run, RunEvent } from './run.ts'

/** How a network's runs are carried out. Every network row takes these keys; an unset one falls back to the core's. */
export interface WorkSettings {
  provider?: string
  model?: string
  cwd?: string
  /** A DSH permission preset. Remote runs are `workspace-write` unless the row says otherwise. */
  permission?: string
  /** `false` denies every approval without asking anyone. */
  remoteApprovals?: boolean
  /** Senders who may start a run. Unset admits all; an empty list admits nobody. */
  allowFrom?: string[]
  /** Ids of other networks whose tools this network's runs may use. */
  shareToolsOf?: string[]
  maxRunningRuns?: number
  maxRunMs?: number
  maxRunTokens?: number
  maxDailyTokens?: number
  maxBotRunsInARow?: number
}

/** `Data` is stored with each run and `Message` in the outbox, so both must survive JSON and hold no secret. */
export interface NetworkDefinition<Data = unknown, Message = never> {
  /** The row's id. Runs, cursors and the outbox are stored under it. */
  id: string
  /** An unconfigured network shows as `off` and is never started. */
  configured: boolean
  /** The row's config as it is. The core picks out and checks these keys, so a row's schema need not list them. */
  settings: WorkSettings
  /** A prompt section for this network's agents: the same bytes for every conversation, and never remote text. */
  instructions?: string
  /** Every request names its `cwd`, so the network needs no directory of its own. */
  givesEachRunItsCwd?: boolean
  /** Report text as the model writes it, a failed attempt's included, instead of when its step commits. */
  liveText?: boolean
  /** Also report and deliver the runs that the agent begins by itself. */
  reportsOwnTurns?: boolean
  /**
   * Called once this process may take work: DSH is up, long-running, and holds the journal.
   * A throw shows as `failed`, with the error's `remedy` if it has one, and the call is repeated every second.
   */
  start(network: Network<Data, Message>): NetworkDriver<Data, Message> | Promise<NetworkDriver<Data, Message>>
}

export interface NetworkDriver<Data = unknown, Message = never> {
  /**
   * Runs once a run has its slot and before its agent exists; again after a crash, if the run had not begun.
   * Returned text is added to the run's message. A throw fails the run.
   */
  prepare?(run: Run<Data>, signal: AbortSignal): Promise<string | void>
  /** The operator has ended a pause. */
  onResumed?(): void
  onRunEvent?(run: Run<Data>, event: RunEvent): void
  /**
   * Sends one outbox entry. Called only while the link delivers, in order within a conversation.
   * Resolving confirms it. A throw is retried with backoff, or after the error's `retryAfterMs`.
   */
  deliver(delivery: Delivery<Data, Message>, signal: AbortSignal): Promise<void | Undeliverable>
  stop(): Promise<void>
}

export type Delivery<Data = unknown, Message = never> = {
  /** The same on every attempt. */
  id: number
  conversation: string
  createdAtMs: number
  /** An earlier attempt may have arrived. Where a send is not idempotent, look before sending again. */
  inDoubt: boolean
} & ({ kind: 'ending'; run: Run<Data>; ending: Ending } | { kind: 'message'; message: Message })

/** No retry can deliver the entry: it is set aside and shown to the operator. */
export interface Undeliverable {
  setAside: string
}

export interface RunRequest<Data = unknown> {
  /** A second request with this id is a duplicate, also after a restart. */
  id: string
  conversation: string
  /** The DSH session of a conversation that has none yet. A stored session of this id is resumed. */
  sessionId: string
  /** The title of a new session. */
  title: string
  /** The user message. Remote text in it is the network's to frame. */
  text: string
  data: Data
  /** Every id under which the network knows the sender, checked against `allowFrom`. */
  senders?: string[]
  /** Another Bot sent it, not a person. Two Bots that answer each other are stopped by counting these. */
  isFromBot?: boolean
  role?: string
  /** Shortens the configured limit on the run's time. */
  timeoutMs?: number
  /** The directory of a new session, in place of the network's. */
  cwd?: string
  /** Runs with the same lane take turns, across conversations and networks. */
  lane?: string
  /** If the conversation is in mid-turn, join that turn at its next step; the two then share one ending. */
  joinsTurn?: boolean
  /** Ends the run as `failed` at once, so that the network's own refusal is delivered like any ending. */
  refusal?: Failure
}

/** A refused run is stored too, and its ending is in the outbox. */
export interface Submission<Data = unknown> {
  outcome: 'accepted' | 'duplicate' | 'refused'
  run: Run<Data>
}

export interface ContextNote {
  /** A note whose id is still waiting in this conversation is not added twice. */
  id: string
  conversation: string
  text: string
  senders?: string[]
}

export interface WriteOptions {
  /** The call does not block on the disk, and a burst shares its syncs. Await `synced` before telling the network. */
  inBackground?: boolean
}

/** Small durable values, such as a place in a remote thread. */
export interface Cursors {
  get(name: string): string | undefined
  set(name: string, value: string, options?: WriteOptions): void
  /**
   * Like `set`, or `delete` for `undefined`, without the wait for the disk. A power cut before the journal's next
   * sync undoes it. For a record of what has already happened, whose loss looks like a crash just before it.
   */
  jot(name: string, value: string | undefined): void
  delete(name: string): void
  entries(prefix: string): [name: string, value: string][]
}

/** The core, as one network sees it. Unless it says otherwise, a write is on disk when its call returns, or throws. */
export interface Network<Data = unknown, Message = never> {
  /** The outbox moves while the link is `ready`, unless `delivers` says otherwise. */
  setStatus(status: LinkStatus, options?: { delivers?: boolean }): void
  /** Masks the value from now on in everything that is logged, stored or sent. */
  addSecret(secret: string): void
  /** Whether `allowFrom` admits a sender who has these ids. `submit` checks it too, and answers with a refusal. */
  admits(senders: string[]): boolean
  /** A run that is submitted in the background still waits for the disk before it does anything. */
  submit(request: RunRequest<Data>, options?: WriteOptions): Submission<Data>
  /** Resolves when all that was written in the background is on disk. */
  synced(): Promise<void>
  /** Keeps text for the conversation's next run, and starts none. */
  addContext(note: ContextNote): Failure | undefined
  /** Ends exactly this run and stops the jobs that it began. False if it is unknown or has ended. */
  cancel(runId: string): boolean
  findRun(runId: string): Run<Data> | undefined
  /** Runs that have not ended, oldest first. */
  openRuns(): Run<Data>[]
  /** The DSH session that the conversation is bound to. */
  sessionOf(conversation: string): string | undefined
  /** Puts a message of the network's own into the outbox. */
  post(conversation: string, message: Message): void
  /** Stores a file where the run's agent can read it, under a safe name. Throws past the size limit. */
  saveAttachment(
    run: Pick<Run, 'sessionId'>,
    fileName: string,
    body: AsyncIterable<Uint8Array> | Uint8Array,
  ): Promise<string>
  /** False while the operator has paused it or is draining the worker: leave waiting work on the server. */
  takesWork(): boolean
  /** While paused, runs are accepted and none starts. */
  setPaused(paused: boolean): void
  /** Releases the conversation's agent and its background work as soon as no run needs it. Its history stays. */
  release(conversation: string): void
  readonly cursors: Cursors
}
