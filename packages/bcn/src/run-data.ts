import type { Network, Run } from '@workhitch/dsh-core'

/** Stored with each run. The run's conversation is its `bcs_session_id`. */
export interface RunData {
  /** An abort repeats it. For a relayed reply it names the group, not the session. */
  sessionKey?: string
  /** The id of the group, without the session. */
  group?: string
}

export type BcnRun = Run<RunData>
export type BcnNetwork = Network<RunData>
