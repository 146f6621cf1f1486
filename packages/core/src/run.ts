// What a run is, what it reports on the way, and how it ends. All text here has had its secrets masked.

export type EndState = 'completed' | 'failed' | 'cancelled' | 'interrupted'
export type RunState = 'queued' | 'running' | 'waiting' | EndState

/** One piece of accepted work. `Data` is what its network stored with it. */
export interface Run<Data = unknown> {
  readonly network: string
  /** Unique within the network. */
  readonly id: string
  readonly conversation: string
  readonly sessionId: string
  /** `agent` marks a turn that the agent began by itself; it carries the `data` of the conversation's last run. */
  readonly origin: 'network' | 'agent'
  /** The role that the server delivered with this run. */
  readonly role?: string
  readonly data: Data
  readonly state: RunState
  readonly acceptedAtMs: number
  readonly startedAtMs?: number
  readonly endedAtMs?: number
}

/** Tokens of a run and its subagents. `input` counts each cached token once. */
export interface Usage {
  input: number
  output: number
}

/** Why a run did not complete, in words that its sender can be shown. */
export interface Failure {
  /** Such as `TIMEOUT`, `QUEUE_FULL`, `INTERRUPTED`, or the model provider's code. */
  code: string
  message: string
}

export type Outcome =
  | {
      state: 'completed'
      /** All `text` events of the run, concatenated. */
      text: string
      /** Where the last step's text begins in `text`. */
      closingOffset: number
      stopReason: 'completed' | 'max-tokens'
      /** A job or subagent is still at work, so the agent may speak again by itself. */
      hasBackgroundWork: boolean
    }
  | { state: 'failed' | 'cancelled' | 'interrupted'; failure: Failure }

export type Ending = Outcome & { usage: Usage }

export interface ToolCall {
  callId: string
  name: string
  /** Parsed JSON, or the model's raw string where that does not parse. */
  args: unknown
}

/** Progress is not stored: a network that is unloaded or offline misses it. Only the ending is also delivered. */
export type RunEvent =
  | { type: 'started' }
  /** `offset` is the length of the text before this piece, so a follower can tell that it missed one. */
  | { type: 'text'; text: string; offset: number }
  | ({ type: 'tool-call' } & ToolCall)
  | ({ type: 'tool-result'; text: string; isError: boolean; durationMs: number } & ToolCall)
  | { type: 'ended'; ending: Ending }
