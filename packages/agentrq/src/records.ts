// What the worker remembers of each task that is its own. The server cannot list them, nor say what has been heard.
import type { Cursors, WriteOptions } from '@workhitch/dsh-core'
import { isFinished } from './task.ts'

const WATCH = 'watch:'
const OPEN = 'open'

export interface TaskRecord {
  /** As last seen or set. */
  status: string
  /** The messages before this place have been heard. */
  cursor: number
  /** How often the task has been assigned. A reopened task begins a new round. */
  round: number
  /** The agent's messages from this place on were sent during the turn whose ending is next. */
  turnStart: number
  /** The run whose ending was last delivered. */
  answeredRun?: string
  /** The claim may have reached the server, and its run is not stored yet. */
  isClaiming?: boolean
  /** The person put the task back in the queue in mid-run, and posting the answer takes it out again. */
  isReopened?: boolean
  /** The agent made this task for the person, and so hears their replies to it. */
  isDelegated?: boolean
  /** When the person was last found to have completed or rejected it. */
  stoppedAtMs?: number
  /** When a turn ended with a job or subagent still at work. */
  backgroundSinceMs?: number
  /** The request that the person's next message answers. */
  askedRequest?: string
}

export class Records {
  readonly #cursors: Cursors

  constructor(cursors: Cursors) {
    this.#cursors = cursors
  }

  get(taskId: string): TaskRecord | undefined {
    const stored = this.#cursors.get(`task:${taskId}`)
    return stored === undefined ? undefined : (JSON.parse(stored) as TaskRecord)
  }

  /** Makes the record if there is none. */
  update(taskId: string, changes: Partial<TaskRecord>, options?: WriteOptions): TaskRecord {
    return this.#write(taskId, changes, (name, value) => this.#cursors.set(name, value, options))
  }

  /** Does not wait for the disk. For what the server's thread or the journal's runs would tell again. */
  jot(taskId: string, changes: Partial<TaskRecord>): TaskRecord {
    return this.#write(taskId, changes, (name, value) => this.#cursors.jot(name, value))
  }

  #write(taskId: string, changes: Partial<TaskRecord>, store: Cursors['set']): TaskRecord {
    const before = this.get(taskId)
    const record = { status: 'notstarted', cursor: 0, round: 0, turnStart: 0, ...before, ...changes }
    const stored = JSON.stringify(record)
    if (stored === JSON.stringify(before)) return record
    const watch = isFinished(record.status) ? String(Date.now()) : OPEN
    if (this.#cursors.get(WATCH + taskId) !== watch) this.#cursors.jot(WATCH + taskId, watch)
    store(`task:${taskId}`, stored)
    return record
  }

  unwatch(taskId: string): void {
    this.#cursors.delete(WATCH + taskId)
  }

  /** The tasks to read after a gap in the stream, the latest first. */
  watched(): { open: string[]; finished: string[] } {
    const entries = this.#cursors.entries(WATCH)
    const open = entries.filter(([, watch]) => watch === OPEN).reverse()
    const finished = entries.filter(([, watch]) => watch !== OPEN).sort(([, a], [, b]) => Number(b) - Number(a))
    const idOf = ([name]: [string, string]): string => name.slice(WATCH.length)
    return { open: open.map(idOf), finished: finished.map(idOf) }
  }
}
