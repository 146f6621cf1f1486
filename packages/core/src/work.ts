import type { Agent } from '@deepseek-ai/dsh-agent'
import type { StoredRun } from './journal/runs.ts'
import type { NetworkDefinition, NetworkDriver } from './network.ts'
import type { Moment } from './operator/model.ts'
import type { Usage } from './run.ts'
import type { Settings } from './settings.ts'
import type { Transcript } from './transcript.ts'

const MAX_MOMENTS = 100
const MAX_MOMENT_LENGTH = 200

/** What a run needs from its network's row. A run keeps the terms that it started under when the row is edited. */
export type Terms = Settings & Pick<NetworkDefinition, 'instructions' | 'liveText' | 'reportsOwnTurns'>

/** A network that is loaded now. */
export interface Attachment {
  terms: Terms
  driver: NetworkDriver<unknown, unknown>
  /** Aborts when the row unloads. */
  signal: AbortSignal
}

/** A run that has not ended, with all that the core holds in memory for it. */
export class Work {
  readonly run: StoredRun
  readonly network: string
  readonly conversation: string
  readonly lane?: string
  readonly usage: Usage
  readonly #ended = new AbortController()
  /** Set from the moment that the agent takes up the run's message. */
  turn?: { agent: Agent; transcript: Transcript }
  /** The agent's history holds the run's message, and with it the notes that came before. */
  isInHistory = false
  /** What the agent is waiting to hear from a person. */
  readonly questions = new Set<{ text: string }>()
  readonly moments: Moment[] = []

  constructor(run: StoredRun) {
    this.run = run
    this.network = run.network
    this.conversation = run.conversation
    this.usage = run.usage
    this.lane = run.options.lane
  }

  /** Aborts when the run ends, however it ends. */
  get signal(): AbortSignal {
    return this.#ended.signal
  }

  /** Adds to the timeline that the operator sees. A long run keeps its latest moments. */
  note(what: string): void {
    if (this.moments.push({ atMs: Date.now(), what: what.slice(0, MAX_MOMENT_LENGTH) }) > MAX_MOMENTS)
      this.moments.shift()
  }

  markEnded(): void {
    this.#ended.abort(new Error('the run has ended'))
  }
}
