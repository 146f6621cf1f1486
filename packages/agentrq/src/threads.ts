// Brings the worker in line with one task, whatever was missed: its status, its new messages, its deletion.
// Each step can be repeated, because the cursor moves only after a run is stored and run ids come from the thread.
import { randomUUID } from 'node:crypto'
import { setImmediate as nextTick } from 'node:timers/promises'
import { framed } from '@workhitch/dsh-kit'
import { type Briefing, eventNoteOf } from './briefing.ts'
import { type AgentRqNetwork, notice } from './outgoing.ts'
import { STATUS_CHECK } from './prompt.ts'
import type { Cue } from './pushes.ts'
import type { Records, TaskRecord } from './records.ts'
import type { Sessions } from './sessions.ts'
import { isFinished, statusOf, type Thread, type ThreadMessage } from './task.ts'
import type { Workspace } from './workspace.ts'

const HOUR_MS = 3_600_000
/** A run that a power cut undoes takes the later move of the cursor with it, and so is read from the thread again. */
const IN_BACKGROUND = { inBackground: true }
const BACKGROUND_LOST = notice('The worker stopped while this task had work in the background. Reply to go on.')

export interface ThreadParts {
  network: AgentRqNetwork
  workspace: Workspace
  records: Records
  sessions: Sessions
  briefing: Briefing
  /** True if the message is part of a question that the agent asks in the thread, and so starts no run. */
  isPartOfQuestion(taskId: string, message: ThreadMessage): boolean
}

export interface Reading {
  /** `dequeued`: the task is at the head of the agent's queue. */
  cue?: Cue | 'dequeued'
  /** Also return the messages from this place on. */
  from?: number
}

export class Threads {
  /** Open tasks whose agent will speak again by itself. */
  readonly inBackground = new Set<string>()
  readonly #parts: ThreadParts
  readonly #tails = new Map<string, Promise<unknown>>()

  constructor(parts: ThreadParts) {
    this.#parts = parts
  }

  /** All reading and writing of one task takes turns, so that nothing acts on a stale status. */
  inTurn<Result>(taskId: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#tails.get(taskId) ?? Promise.resolve()).then(work)
    const tail: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#tails.get(taskId) === tail && this.#tails.delete(taskId))
    this.#tails.set(taskId, tail)
    return result
  }

  async settled(): Promise<void> {
    while (this.#tails.size > 0) await Promise.all(this.#tails.values())
  }

  hasOpenRun(taskId: string): boolean {
    return this.#parts.network.openRuns().some(run => run.conversation === taskId)
  }

  async setStatus(taskId: string, status: string): Promise<string> {
    const { workspace, records } = this.#parts
    const result = await workspace.call('updateStatus', { taskId, status })
    if (records.get(taskId)) records.jot(taskId, { status })
    return result
  }

  /** Call it in the task's turn. Undefined for a deleted task. */
  async sync(taskId: string, { cue, from = Infinity }: Reading = {}): Promise<Thread | undefined> {
    const { workspace, records } = this.#parts
    const known = this.#countRound(taskId)
    const thread = await workspace.read(taskId, Math.min(known?.cursor ?? 0, from))
    if (!thread) {
      this.#stop(taskId)
      this.#rest(taskId)
      records.unwatch(taskId)
      return undefined
    }
    const status = statusOf(thread, cue === 'dequeued' ? 'notstarted' : known?.status)
    const isAssigned = this.#isAssigned(taskId, known, status, cue)
    if (!known && !isAssigned && !(await this.#wasOurs(thread, status))) return thread

    const cursor = known?.cursor ?? (thread.messages.findLast(isFromAgent)?.index ?? -1) + 1
    const unheard = thread.messages.filter(message => message.index >= cursor)
    const isOwnChange = unheard.some(message => isChangeTo(status, message))
    const wasStopped = known !== undefined && isFinished(status) && status !== known.status && !isOwnChange
    if (wasStopped) this.#stop(taskId)
    const changes = {
      status,
      isClaiming: isAssigned,
      ...(wasStopped && { stoppedAtMs: Date.now() }),
      ...(!known && { cursor, turnStart: cursor }),
    }
    const record =
      known && !isAssigned && !wasStopped
        ? records.jot(taskId, changes)
        : records.update(taskId, changes, { inBackground: isAssigned })

    if (isAssigned) await this.#assign(thread, record, unheard)
    // Messages on a task that waits in the queue go along when it is assigned.
    else if (status !== 'notstarted' || record.isDelegated || this.hasOpenRun(taskId)) {
      await this.#hear(thread, unheard, { asContext: wasStopped && status === 'rejected' })
    }
    await this.#attend(thread, cue)
    return thread
  }

  /** Counts a stored assignment. After a crash this finds one that was stored and not yet counted. */
  #countRound(taskId: string): TaskRecord | undefined {
    const { network, records } = this.#parts
    const record = records.get(taskId)
    const run = record?.isClaiming ? network.findRun(assignmentId(taskId, record)) : undefined
    if (!record || !run) return record
    return records.jot(taskId, { round: record.round + 1, cursor: run.data.cursor, isClaiming: false })
  }

  #isAssigned(taskId: string, known: TaskRecord | undefined, status: string, cue: Reading['cue']): boolean {
    if (isFinished(status) || status === 'cron' || this.hasOpenRun(taskId)) return false
    // Only the queue tells the agent's tasks from those that the person kept.
    if (status === 'notstarted') return cue === 'dequeued'
    // The grouped generation announces only the agent's tasks, among them forks, which begin as ongoing.
    const isFork = cue === 'created' && !known && this.#parts.workspace.generation === 'grouped'
    return isFork || cue === 'reassigned' || known?.isClaiming === true
  }

  /** Whether an agent, such as the official plugin's, worked on a task of which there is no record. */
  async #wasOurs(thread: Thread, status: string): Promise<boolean> {
    if (status === 'notstarted') return false
    return thread.messages.some(isFromAgent) || (await this.#parts.sessions.find(thread.id)) !== undefined
  }

  async #assign(thread: Thread, record: TaskRecord, unheard: ThreadMessage[]): Promise<void> {
    const { network, briefing } = this.#parts
    const messages = unheard.filter(message => !isFromAgent(message) && network.admits([message.sender]))
    const runId = assignmentId(thread.id, record)
    const isUntouched = record.status === 'notstarted' && thread.total === 0
    const request = briefing.request(thread, { runId, cursor: thread.total, messages, showsTask: true, isUntouched })
    // A task that was claimed with no record on disk could be stranded.
    const claim = network
      .synced()
      .then(() => (record.status === 'ongoing' ? undefined : this.setStatus(thread.id, 'ongoing')))
    // Side by side, and both within the task's turn even if one fails.
    await Promise.allSettled([claim, request])
    await claim
    network.submit(await request, IN_BACKGROUND)
    this.#countRound(thread.id)
  }

  async #hear(thread: Thread, unheard: ThreadMessage[], { asContext }: { asContext: boolean }): Promise<void> {
    const { network, records, briefing } = this.#parts
    let claim: Promise<unknown> | undefined
    const takeUp = (): void => void (claim ??= this.#setOngoingSoon(thread.id)).catch(() => {})
    try {
      for (const message of unheard) {
        const runId = `${thread.id}:${message.id}`
        const cursor = message.index + 1
        if (this.#parts.isPartOfQuestion(thread.id, message)) records.update(thread.id, { cursor })
        else if (isFromAgent(message)) continue
        else if (network.findRun(runId)) {
          if (this.hasOpenRun(thread.id)) takeUp()
        } else if (asContext) {
          const text = framed('agentrq_message', message.text)
          network.addContext({ id: runId, conversation: thread.id, text, senders: [message.sender] })
        } else {
          takeUp()
          network.submit(await briefing.request(thread, { runId, cursor, messages: [message] }), IN_BACKGROUND)
        }
      }
    } finally {
      // The run's own writes come after it, as they need the task's turn.
      await claim
    }
    records.jot(thread.id, { cursor: thread.total })
  }

  /** Lets a run that is ready start first. It waits for no download, since a person may finish the task during that. */
  async #setOngoingSoon(taskId: string): Promise<void> {
    await nextTick()
    const { status = '' } = this.#parts.records.get(taskId) ?? {}
    if (status !== 'ongoing' && !isFinished(status)) await this.setStatus(taskId, 'ongoing')
  }

  /** Sees to a task that no run is working on. */
  async #attend(thread: Thread, cue: Reading['cue']): Promise<void> {
    const { network, records, briefing } = this.#parts
    const taskId = thread.id
    const record = records.get(taskId)
    if (!record || this.hasOpenRun(taskId)) return
    const { status, backgroundSinceMs } = record
    if (isFinished(status)) return this.#rest(taskId)
    this.inBackground.delete(taskId)
    if (status !== 'ongoing') return
    if (backgroundSinceMs !== undefined && backgroundSinceMs < performance.timeOrigin) {
      network.post(taskId, { key: randomUUID(), action: 'reply', payload: { taskId, text: BACKGROUND_LOST } })
      network.post(taskId, { key: randomUUID(), action: 'updateStatus', payload: { taskId, status: 'blocked' } })
      records.update(taskId, { backgroundSinceMs: undefined })
      return
    }
    if (backgroundSinceMs !== undefined) this.inBackground.add(taskId)
    if (cue !== 'status-check') return
    const runId = `${taskId}:check-${Math.floor(Date.now() / HOUR_MS)}`
    network.submit(await briefing.request(thread, { runId, cursor: thread.total, messages: [], remark: STATUS_CHECK }))
  }

  #stop(taskId: string): void {
    const { network } = this.#parts
    // Newest first, or each cancelled run would hand its slot to the next.
    for (const run of network.openRuns().reverse()) if (run.conversation === taskId) network.cancel(run.id)
  }

  #rest(taskId: string): void {
    const { network } = this.#parts
    this.inBackground.delete(taskId)
    network.cursors.delete(eventNoteOf(taskId))
    network.release(taskId)
  }
}

export function isFromAgent(message: ThreadMessage): boolean {
  return message.sender === 'agent'
}

/** The server notes the agent's changes of status in the thread, and not the person's. */
export function isChangeTo(status: string, message: ThreadMessage): boolean {
  return isFromAgent(message) && message.text === `Status updated to: ${status}`
}

function assignmentId(taskId: string, { round }: TaskRecord): string {
  return `${taskId}#${round}`
}
