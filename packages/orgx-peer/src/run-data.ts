import type { Network, Run } from '@workhitch/dsh-core'

/** Stored with each run. The run's id is its `run_id`, and its conversation is its `idempotency_key`. */
export interface RunData {
  /** Where it runs, with links resolved. */
  directory?: string
  initiativeId?: string
  workstreamId?: string
}

export type OrgxRun = Run<RunData>
export type OrgxNetwork = Network<RunData>
