// Decides what to read from the server and when. Everything here is set off by a push, a ping or the end of a run.
import { eventNoteOf } from './briefing.ts'
import type { AgentRqNetwork } from './outgoing.ts'
import type { Cue, Push } from './pushes.ts'
import type { Records } from './records.ts'
import type { Task } from './task.ts'
import type { Threads } from './threads.ts'
import type { Workspace } from './workspace.ts'

/** A server may allow 60 requests a minute, and it pings once a minute. */
const FINISHED_TASKS_AT_ONCE = 50

export interface IntakeParts {
  network: AgentRqNetwork
  workspace: Workspace
  records: Records
  threads: Threads
  isEnabled: boolean
  maxRunningRuns: number
  isConnected(): boolean
  /** Called with each failure, and with nothing once all that failed has been made up for. */
  onTrouble(error?: unknown): void
}

export class Intake {
  lastTaskId: string | undefined
  readonly #parts: IntakeParts
  /** Tasks that are due to be read, those whose reading failed included. */
  readonly #unread = new Map<string, Cue>()
  /** Finished tasks that have not been read since a gap in the stream. Each ping makes some of them due. */
  readonly #backlog = new Set<string>()
  readonly #failing = new Set<string>()
  #isPaused = false
  /** Until the runs that were queued in the journal are known to be still wanted. */
  #isStarting = true
  #isPullDue = false
  #isCatchingUp = false

  constructor(parts: IntakeParts) {
    this.#parts = parts
    parts.network.setPaused(true)
  }

  get isActive(): boolean {
    return this.#parts.isEnabled && !this.#isPaused
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused
    this.#parts.network.setPaused(isPaused || this.#isStarting)
    this.pull()
  }

  /** Resolves when the tasks in hand are up to date. The others follow. */
  async onNewStream({ pulls }: { pulls: boolean }): Promise<void> {
    const { network, records, isEnabled } = this.#parts
    const { open, finished } = isEnabled ? records.watched() : { open: [], finished: [] }
    for (const taskId of [...open, ...finished.splice(0, FINISHED_TASKS_AT_ONCE)]) this.#markUnread(taskId, 'message')
    for (const taskId of finished) this.#backlog.add(taskId)
    await this.#readAll(this.#inHand())
    if (!this.#parts.isConnected()) return
    this.#isStarting = false
    network.setPaused(this.#isPaused)
    if (pulls || this.#isPullDue) this.pull()
    void this.#catchUp()
  }

  onPush({ taskId, cue, eventNote }: Push): void {
    if (!this.#parts.isEnabled) return
    if (eventNote) this.#parts.network.cursors.set(eventNoteOf(taskId), eventNote)
    const isNewWork = cue === 'created' || cue === 'offered'
    // The server announces work only when nothing is ongoing, so a person has ended what is in hand.
    if (isNewWork) for (const inHand of this.#inHand()) void this.#read(inHand, 'message').then(() => this.pull())
    const isFork = cue === 'created' && this.#parts.workspace.generation === 'grouped'
    if (!isNewWork || isFork) void this.#read(taskId, cue)
    if (isNewWork || cue === 'reassigned') this.pull()
  }

  /** While a task is ongoing the server pushes no other, and it never pushes a person's change of status. */
  onPing(): void {
    const inHand = this.#inHand()
    for (const taskId of [...inHand, ...this.#backlog.values().take(FINISHED_TASKS_AT_ONCE)]) {
      this.#backlog.delete(taskId)
      this.#markUnread(taskId, 'message')
    }
    void this.#catchUp().then(() => (inHand.size > 0 || this.#isPullDue) && this.pull())
  }

  /** Takes tasks from the head of the queue while there is room. */
  pull(): void {
    const { workspace, threads, maxRunningRuns } = this.#parts
    this.#isPullDue = true
    void this.#withQueue(async () => {
      if (!this.#isPullDue || !this.#parts.isConnected()) return
      this.#isPullDue = false
      while (this.isActive && this.#parts.network.takesWork() && this.#inHand().size < maxRunningRuns) {
        const head = await workspace.peek()
        if (!head || threads.hasOpenRun(head.id)) return
        await threads.inTurn(head.id, () => threads.sync(head.id, { cue: 'dequeued' }))
        if (!threads.hasOpenRun(head.id)) return
        this.lastTaskId = head.id
      }
    }).then(
      () => this.#mended('queue'),
      (error: unknown) => {
        this.#isPullDue = true
        this.#failed('queue', error)
      },
    )
  }

  /** Claims the head of the queue for an agent that asked for it, so that no run takes it as well. */
  claimHead(): Promise<Task | undefined> {
    return this.#withQueue(async () => {
      const { workspace, threads } = this.#parts
      const head = await workspace.peek()
      if (head) await threads.inTurn(head.id, () => threads.setStatus(head.id, 'ongoing'))
      this.lastTaskId = head?.id ?? this.lastTaskId
      return head
    })
  }

  /** No task has this id, so it gives the queue a turn of its own. */
  #withQueue<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#parts.threads.inTurn('queue', work)
  }

  #inHand(): Set<string> {
    const { network, threads } = this.#parts
    return new Set([...network.openRuns().map(run => run.conversation), ...threads.inBackground])
  }

  #markUnread(taskId: string, cue: Cue): void {
    if (cue !== 'message' || !this.#unread.has(taskId)) this.#unread.set(taskId, cue)
  }

  async #catchUp(): Promise<void> {
    if (this.#isCatchingUp) return
    this.#isCatchingUp = true
    // The map is live, so that what a new stream adds is read too. A task that fails again is left for later.
    const tried = new Set<string>()
    await this.#readAll(this.#unread.keys().filter(taskId => !tried.has(taskId) && tried.add(taskId)))
    this.#isCatchingUp = false
  }

  /** One at a time, to stay below the server's limits. */
  async #readAll(taskIds: Iterable<string>): Promise<void> {
    for (const taskId of taskIds) {
      if (this.#parts.isConnected() && this.#unread.has(taskId)) await this.#read(taskId, 'message')
    }
  }

  /** Never rejects. Cues that pile up for one task share one read. */
  #read(taskId: string, cue: Cue): Promise<void> {
    const { threads } = this.#parts
    this.#markUnread(taskId, cue)
    return threads.inTurn(taskId, async () => {
      const due = this.#unread.get(taskId)
      if (!due) return
      this.#unread.delete(taskId)
      try {
        await threads.sync(taskId, { cue: due })
        this.#mended(taskId)
      } catch (error) {
        this.#markUnread(taskId, due)
        this.#failed(taskId, error)
      }
    })
  }

  #failed(subject: string, error: unknown): void {
    this.#failing.add(subject)
    this.#parts.onTrouble(error)
  }

  #mended(subject: string): void {
    if (this.#failing.delete(subject) && this.#failing.size === 0) this.#parts.onTrouble()
  }
}
