// Sends endings, and the replies and status changes that were stored for later. A reply is not idempotent,
// so before each one the thread is searched, from a place on record, for an earlier attempt that arrived.
import type { Delivery, Ending, Run, Undeliverable } from '@workhitch/dsh-core'
import { type AgentRqNetwork, notice, type Outgoing, type RunData } from './outgoing.ts'
import type { Records } from './records.ts'
import { isFinished, statusOf, type Thread } from './task.ts'
import { isChangeTo, isFromAgent, type Threads } from './threads.ts'
import { END_OF_THREAD, Refusal, type Workspace } from './workspace.ts'

/** The server takes requests of up to 4 MiB. */
const MAX_REPLY_BYTES = 4_000_000
const CUT_SHORT = notice('The answer reached the length that the model can write at once. Reply to get the rest.')

export interface OutboxParts {
  network: AgentRqNetwork
  workspace: Workspace
  records: Records
  threads: Threads
}

export class Outbox {
  /** By key: the model's calls that still wait for the server's word. Undefined says that none came. */
  readonly waiting = new Map<string, (outcome: string | Refusal | undefined) => void>()
  readonly #parts: OutboxParts

  constructor(parts: OutboxParts) {
    this.#parts = parts
  }

  async deliver(delivery: Delivery<RunData, Outgoing>): Promise<void | Undeliverable> {
    const waiter = (): ((outcome: string | Refusal | undefined) => void) | undefined =>
      delivery.kind === 'message' ? this.waiting.get(delivery.message.key) : undefined
    try {
      const result = await this.#parts.threads.inTurn(delivery.conversation, () =>
        delivery.kind === 'ending'
          ? this.#end(delivery.run, delivery.ending)
          : this.#write(delivery.message, delivery.createdAtMs),
      )
      waiter()?.(result ?? undefined)
    } catch (error) {
      const refusal = error instanceof Refusal && error.isFinal ? error : undefined
      const tell = waiter()
      tell?.(refusal)
      if (!refusal) throw error
      // A model that was told can mend its call. Otherwise the operator must know.
      if (!tell) return { setAside: refusal.message }
    }
  }

  async #write({ key, action, payload }: Outgoing, createdAtMs: number): Promise<string | void> {
    const { network, workspace, threads } = this.#parts
    const { taskId } = payload
    if (action === 'updateStatus') {
      if (!this.waiting.has(key) && (await this.#wasStoppedSince(taskId, createdAtMs))) return
      return threads.setStatus(taskId, payload.status)
    }
    const [sentKey, place] = network.cursors.get(`sending:${taskId}`)?.split(' ') ?? []
    const from = sentKey === key ? Number(place) : END_OF_THREAD
    const thread = await workspace.read(taskId, from)
    if (!thread) throw new Refusal(`there is no task ${taskId}`)
    if (sentKey !== key) network.cursors.set(`sending:${taskId}`, `${key} ${thread.total}`)
    await this.#reply(thread, from, payload)
    return 'reply sent'
  }

  /** A change that waited out an outage must not undo the person's completion or rejection in the meantime. */
  async #wasStoppedSince(taskId: string, sinceMs: number): Promise<boolean> {
    const { workspace, records, threads } = this.#parts
    const task = await (records.get(taskId) ? threads.sync(taskId) : workspace.read(taskId, END_OF_THREAD))
    const { status, stoppedAtMs = 0 } = records.get(taskId) ?? {}
    return stoppedAtMs >= sinceMs || (task !== undefined && statusOf(task, status) === 'rejected')
  }

  async #end({ id, conversation: taskId, endedAtMs }: Run<RunData>, ending: Ending): Promise<void> {
    const { network, records, threads } = this.#parts
    const { turnStart = 0, answeredRun } = records.get(taskId) ?? {}
    const thread = await threads.sync(taskId, { from: turnStart })
    const { status = '' } = records.get(taskId) ?? {}
    // The person who finished or deleted the task knows why its run stopped.
    if (ending.state === 'cancelled' && (!thread || isFinished(status))) return
    if (!thread) throw new Refusal(`task ${taskId} has been deleted`)

    if (answeredRun !== id) {
      if (status === 'notstarted') records.update(taskId, { isReopened: true })
      // The model completes a task before it writes the answer, so a failure in between leaves the task undone.
      const wasCompleted = thread.messages.some(
        message => message.index >= turnStart && isChangeTo('completed', message),
      )
      if (ending.state !== 'completed' && status === 'completed' && wasCompleted && !threads.hasOpenRun(taskId)) {
        await threads.setStatus(taskId, 'blocked')
      }
      await this.#reply(thread, turnStart, { taskId, text: closingText(ending) })
      const { total = 0 } = (await threads.sync(taskId)) ?? {}
      const backgroundSinceMs = ending.state === 'completed' && ending.hasBackgroundWork ? endedAtMs : undefined
      records.jot(taskId, { answeredRun: id, turnStart: total, backgroundSinceMs })
      network.cursors.delete(`sending:${taskId}`)
    }
    await this.#settleStatus(taskId)
  }

  async #settleStatus(taskId: string): Promise<void> {
    const { records, threads } = this.#parts
    const { status = '', isReopened, backgroundSinceMs } = records.get(taskId) ?? {}
    threads.inBackground.delete(taskId)
    if (!isFinished(status) && !threads.hasOpenRun(taskId)) {
      if (isReopened) await threads.setStatus(taskId, 'notstarted')
      // Looks again, since the work may have died with an earlier process.
      else if (backgroundSinceMs !== undefined) await threads.sync(taskId)
      else if (status !== 'blocked') await threads.setStatus(taskId, 'blocked')
    }
    if (isReopened) records.update(taskId, { isReopened: undefined })
  }

  /** Sends what the agent has not already said from the given place on. */
  async #reply(thread: Thread, from: number, payload: { taskId: string; text: string }): Promise<void> {
    const missing = payload.text.trim() ? piecesOf(payload.text) : []
    for (const message of thread.messages) {
      if (message.index >= from && isFromAgent(message) && isSameText(message.text, missing[0])) missing.shift()
    }
    for (const [at, text] of missing.entries()) {
      const isLast = at === missing.length - 1
      await this.#parts.workspace.call('reply', { ...(isLast && payload), taskId: payload.taskId, text })
    }
  }
}

function closingText(ending: Ending): string {
  if (ending.state !== 'completed') return notice(ending.failure.message)
  const text = ending.text.slice(ending.closingOffset).trim() || ending.text.trim()
  return ending.stopReason === 'max-tokens' ? `${text}\n\n${CUT_SHORT}` : text
}

export function isSameText(posted: string, text: string | undefined): boolean {
  return posted.trim() === text?.toWellFormed().trim()
}

function piecesOf(text: string): string[] {
  if (Buffer.byteLength(JSON.stringify(text)) <= MAX_REPLY_BYTES) return [text]
  const half = text.length >> 1
  const cut = (text.codePointAt(half - 1) ?? 0) > 0xffff ? half + 1 : half
  return [...piecesOf(text.slice(0, cut)), ...piecesOf(text.slice(cut))]
}
