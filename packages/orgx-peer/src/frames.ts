// What the peer tells the gateway about a run, on the socket and in the receipt.
import { relative, resolve } from 'node:path'
import type { Ending, RunEvent, ToolCall } from '@workhitch/dsh-core'
// The kit's main entry needs DSH, and the receipts command loads this file without it.
import { clip, piecesOf } from '@workhitch/dsh-kit/text'
import { DRIVER } from './identity.ts'
import type { OrgxRun } from './run-data.ts'

/** What OrgX's own peers send at most. The gateway's limit is not published. */
const MAX_SUMMARY_LENGTH = 2000
const MAX_ANSWER_STEPS = 16
const MAX_ARGUMENTS_LENGTH = 300
const OUTCOMES = { completed: 'awaiting_review', cancelled: 'abandoned', failed: 'blocked', interrupted: 'blocked' }

export interface Result {
  outcome_kind: string
  started_at: string
  first_response_at?: string
  completed_at: string
  tokens_used: number
}

export function startedFrame(run: OrgxRun): object {
  const session = run.startedAtMs === undefined ? {} : { session_handle: run.sessionId }
  return { kind: 'task.started', run_id: run.id, started_at: startOf(run), ...session }
}

/** A call is reported as it begins, and an edit once it has been made. */
export function progressFrame(run: OrgxRun, event: RunEvent): object | undefined {
  if (event.type === 'tool-call') return stepFrame(run, 'tool_call', `${event.name}: ${gistOf(event)}`)
  const file = event.type === 'tool-result' && !event.isError && editedFile(event)
  if (!file) return undefined
  const { directory = '' } = run.data
  return stepFrame(run, 'file_edit', relative(directory, resolve(directory, file)))
}

/** The receipt has no field for text, so the answer or the cause goes ahead of it as `chat` steps. */
export function closingFrames(run: OrgxRun, ending: Ending): object[] {
  if (ending.state !== 'completed') {
    return [stepFrame(run, 'chat', `Execution ${OUTCOMES[ending.state]}: ${ending.failure.message}`)]
  }
  const answer = ending.text.slice(ending.closingOffset).trim()
  const pieces = [...piecesOf(answer, MAX_SUMMARY_LENGTH).take(MAX_ANSWER_STEPS + 1)]
  if (pieces.length > MAX_ANSWER_STEPS)
    pieces[MAX_ANSWER_STEPS] = `… The rest is in the worker's DSH session ${run.sessionId}.`
  if (ending.stopReason === 'max-tokens') pieces.push("… The answer was cut off at the model's token limit.")
  return pieces.map(piece => stepFrame(run, 'chat', piece))
}

export function failedFrame(run: Pick<OrgxRun, 'id'>, reason: string, { recoverable = false } = {}): object {
  return { kind: 'task.failed', run_id: run.id, reason, recoverable }
}

export function resultOf(run: OrgxRun, { state, usage }: Ending, firstResponseAtMs: number | undefined): Result {
  return {
    outcome_kind: OUTCOMES[state],
    started_at: startOf(run),
    first_response_at: firstResponseAtMs === undefined ? undefined : new Date(firstResponseAtMs).toISOString(),
    completed_at: new Date(run.endedAtMs ?? Date.now()).toISOString(),
    tokens_used: usage.input + usage.output,
  }
}

/** A cost of 0 means unknown: the worker does not know the provider's prices. */
const SOURCE = { provider: 'other', source_sub_type: 'api_key', source_driver: DRIVER, cost_estimate_cents: 0 }

export function completedFrame(run: OrgxRun, result: Result): object {
  return { kind: 'task.completed', run_id: run.id, ...result, ...SOURCE }
}

export function receiptOf(result: Result): object {
  const metadata = { recovered_from: 'deepseek_harness_receipt_outbox' }
  return {
    ...result,
    ...SOURCE,
    first_response_at: result.first_response_at ?? null,
    saved_estimate_cents: 0,
    metadata,
  }
}

function startOf(run: OrgxRun): string {
  return new Date(run.startedAtMs ?? run.acceptedAtMs).toISOString()
}

function stepFrame(run: OrgxRun, kind: 'chat' | 'tool_call' | 'file_edit', text: string): object {
  return { kind: 'task.step', run_id: run.id, step: { kind, summary: clip(text, MAX_SUMMARY_LENGTH).toWellFormed() } }
}

/** What the call acts on. A file's content stays on the worker. */
function gistOf({ args }: ToolCall): string {
  const { file_path, path, command } = Object(args) as Record<string, unknown>
  const gist = [file_path, path, command].find(value => typeof value === 'string')
  return clip(gist ?? JSON.stringify(args ?? {}), MAX_ARGUMENTS_LENGTH)
}

function editedFile({ name, args }: ToolCall): string | undefined {
  const { file_path, path, command } = Object(args) as Record<string, string | undefined>
  if (name === 'write' || name === 'edit') return file_path
  return name === 'str_replace_editor' && command !== 'view' ? path : undefined
}
