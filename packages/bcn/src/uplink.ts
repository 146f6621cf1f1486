// The way up to the server: the connection of the moment, and each run's progress on it.
import { EventEmitter, once } from 'node:events'
import type { BcnConnection } from '@workhitch/dsh-bcn-transport'
import type { RunEvent } from '@workhitch/dsh-core'
import { Progress } from './progress.ts'
import type { BcnRun } from './run-data.ts'

export class Uplink {
  #connection?: BcnConnection
  readonly #changes = new EventEmitter().setMaxListeners(0)
  /** By run id, from a run's start until its progress is written. */
  readonly #progress = new Map<string, Progress>()

  get connection(): BcnConnection | undefined {
    return this.#connection
  }

  set connection(connection: BcnConnection | undefined) {
    this.#connection = connection
    this.#changes.emit('change')
  }

  /** Rejects if the signal aborts first. */
  async connected(signal: AbortSignal): Promise<BcnConnection> {
    while (!this.#connection) await once(this.#changes, 'change', { signal })
    return this.#connection
  }

  readonly emit: BcnConnection['emit'] = (event, payload) =>
    this.#connection?.emit(event, payload) ?? Promise.resolve({ kind: 'lost' })

  report(run: BcnRun, event: RunEvent): void {
    if (event.type === 'started') return
    const progress = this.progressOf(run)
    if (event.type !== 'ended') return progress.push(event)
    if (event.ending.state === 'cancelled') progress.discard()
    void progress.written().then(() => this.#progress.delete(run.id))
  }

  progressOf(run: BcnRun): Progress {
    const progress = this.#progress.get(run.id) ?? new Progress(run, () => this.#connection)
    // An ended run's progress is forgotten once it is written, and must not come back.
    if (run.endedAtMs === undefined) this.#progress.set(run.id, progress)
    return progress
  }
}
