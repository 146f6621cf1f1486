// The one status model: the command line, the panel, the slash command and the metrics all read it. It is plain JSON.
import type { LinkStatus } from '@workhitch/dsh-link'
import type { FenceVerdict } from '../fence/probe.ts'
import type { Failure, Run, Usage } from '../run.ts'

export interface Status {
  profile: string
  /** `idle` holds no journal, as nothing is configured or another process has it. `stopped` is read from disk. */
  state: 'working' | 'draining' | 'idle' | 'stopped'
  process?: { pid: number; startedAtMs: number }
  /** No configured link is in trouble, and the worker is not on its way out. */
  isHealthy: boolean
  /** What the probe found when the networks started: the first failure, if there was one. */
  fence?: FenceVerdict
  networks: NetworkSummary[]
  /** Runs that have not ended: those under way first, then the queue, up to a limit. */
  openRuns: RunSummary[]
}

export interface NetworkSummary {
  id: string
  link: LinkStatus & { sinceMs?: number }
  /** False for a link that is no network, such as one that only brings tools. It cannot be paused. */
  takesWork: boolean
  /** By the operator. It lasts across restarts. */
  isPaused: boolean
  runs: { queued: number; running: number; waiting: number }
  outbox: { pending: number; setAside: number }
  tokensToday: number
}

export interface RunSummary extends Omit<Run, 'data'> {
  /** The run's number in this profile, by which an operator names it. */
  number: number
  /** Others' text, as are `conversation`, `id`, `failure` and `waitingFor`. */
  title: string
  usage: Usage
  failure?: Failure
  /** Of its ending. `none` while there is none, and for an ending that no network is to hear. */
  delivery: 'none' | 'pending' | 'delivered' | 'set-aside' | 'dropped'
  /** What the agent has asked a person. */
  waitingFor?: string[]
}

export interface RunDetail extends RunSummary {
  timeline: Moment[]
}

export interface Moment {
  atMs: number
  what: string
}

export interface RunQuery {
  network?: string
  state?: Run['state']
  /** Matches the id that the network gave the run. */
  id?: string
  /** Only runs that have ended, and the latest ending first. */
  byEnding?: boolean
  /** The newest this many; 20 unless given. */
  limit?: number
}

export interface OutboxSummary {
  id: number
  network: string
  conversation: string
  /** Set for a run's ending. */
  runNumber?: number
  createdAtMs: number
  /** Why it is no longer being sent. */
  setAside?: string
  /** The start of the entry's JSON. */
  preview: string
}

/** What can be read, of a running worker or of a stopped one's journal. */
export interface Reports {
  status(): Status
  /** Newest first. */
  runs(query?: RunQuery): RunSummary[]
  run(number: number): RunDetail | undefined
  /** Oldest first. */
  outbox(limit?: number): OutboxSummary[]
}

/** For the local operator only. Each control throws an error that says why, if it cannot be done. */
export interface Operator extends Reports {
  cancel(runNumber: number): void
  /** Work is still accepted and stored, and none starts. Without an id, every network. */
  pause(network?: string): void
  resume(network?: string): void
  /** Starts nothing more, and asks DSH to exit once the runs under way have ended and been delivered. */
  drain(): void
  retryDelivery(outboxId: number): void
  dropDelivery(outboxId: number): void
}
