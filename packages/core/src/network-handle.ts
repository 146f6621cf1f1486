// The `Network` that a driver is given: admission of its work, and its own corner of the journal.
import { saveAttachment } from './attachments.ts'
import { dailyRefusal } from './budgets.ts'
import { failures, type Unanswered } from './failures.ts'
import type { ContextNote, Network, RunRequest, Submission } from './network.ts'
import type { Settings } from './settings.ts'
import type { Surroundings } from './surroundings.ts'
import type { Worker } from './worker.ts'

type Controls = Pick<Network, 'setStatus' | 'setPaused'>

export function networkHandle(
  around: Surroundings,
  worker: Worker,
  id: string,
  settings: Settings,
  controls: Controls,
): Network<unknown, unknown> {
  const { config, redactor, reporter } = around
  const { journal, ledger, runner } = worker

  function admits(senders: string[]): boolean {
    return !settings.allowFrom || senders.some(sender => settings.allowFrom?.has(sender))
  }

  function refusalOfMessage({ senders = [], text }: RunRequest | ContextNote): Unanswered | undefined {
    if (!admits(senders)) return failures.senderRefused
    const bytes = Buffer.byteLength(text)
    return bytes > config.maxMessageBytes ? failures.messageTooLarge(bytes, config.maxMessageBytes) : undefined
  }

  function refusalOfRun(request: RunRequest): Unanswered | undefined {
    if (request.refusal) return { state: 'failed', failure: request.refusal }
    const isFull = ledger.open(id).size - runner.scheduler.runningOf(id) >= config.maxQueuedRuns
    const { maxBotRunsInARow } = settings
    const isLoop = request.isFromBot && journal.networks.botRunsInARow(id, request.conversation) >= maxBotRunsInARow
    return (
      refusalOfMessage(request) ??
      dailyRefusal(journal, id, settings) ??
      (isLoop ? failures.botLoop(maxBotRunsInARow) : undefined) ??
      (isFull ? failures.queueFull(config.maxQueuedRuns) : undefined)
    )
  }

  function submit(request: RunRequest, inBackground: boolean): Submission {
    const known = ledger.find(id, request.id)
    if (known) return { outcome: 'duplicate', run: known }
    const refusal = refusalOfRun(request)
    if (refusal) return { outcome: 'refused', run: ledger.refuse(id, request, refusal) }
    const work = ledger.accept(id, request, { inBackground })
    runner.enqueue(work)
    return { outcome: 'accepted', run: work.run }
  }

  return {
    ...controls,
    cursors: journal.cursors(id),
    addSecret: secret => redactor.add(secret),
    admits,
    synced: () => journal.synced(),
    submit(request, { inBackground = false } = {}) {
      try {
        return submit(request, inBackground)
      } catch (error) {
        reporter.fault(`accept a run of ${id}`, error)
        throw error
      }
    },
    addContext(note) {
      const refusal = refusalOfMessage(note)
      if (!refusal) journal.notes.add(id, { ...note, text: redactor.text(note.text) }, config.maxMessageBytes)
      return refusal?.failure
    },
    cancel(runId) {
      const work = ledger.open(id).get(runId)
      if (work) ledger.end(work, failures.cancelled)
      return work !== undefined
    },
    takesWork: () => !worker.isHeldBack(id),
    findRun: runId => ledger.find(id, runId),
    openRuns: () => Array.from(ledger.open(id).values(), work => work.run).filter(run => !run.options.isSilent),
    sessionOf: conversation => journal.runs.sessionOf(id, conversation),
    post: (conversation, message) => worker.send(journal.outbox.add(id, conversation, redactor.json(message))),
    saveAttachment: (run, fileName, body) => saveAttachment(around, run.sessionId, fileName, body),
    release(conversation) {
      const sessionId = journal.runs.sessionOf(id, conversation)
      if (sessionId) runner.pool.dismiss(sessionId)
    },
  }
}
