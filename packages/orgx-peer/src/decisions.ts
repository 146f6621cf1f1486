// The bridge's requests as OrgX decisions, and a resolved decision as an answer.
import type { Answer, Question, Request } from '@workhitch/dsh-interactions'
import { clip } from '@workhitch/dsh-kit'
import * as z from 'zod'
import type { RunData } from './run-data.ts'

export const MAX_OPTIONS = 10
export const MAX_CONTEXT_LENGTH = 5000
const MAX_LINE_LENGTH = 500
const MAX_DESCRIPTION_LENGTH = 2000
const ALLOW = { id: 'allow_once', label: 'Allow once' }
const DENY = { id: 'deny', label: 'Deny' }

export const isUuid = (id: string | undefined): boolean => z.guid().safeParse(id).success

const Value = z.unknown().optional()
export const Polled = z.object({
  question: z.object({
    resolved: z.boolean().nullish(),
    status: Value,
    answer: Value,
    resolution_context: z
      .object({ selected_option_ids: Value, option_ids: Value, answer: Value, note: Value })
      .nullish(),
  }),
})
type Resolution = z.infer<typeof Polled>['question']

export function decisionOf(request: Request<RunData>): { context?: string } {
  const { id, run } = request
  const { initiativeId, workstreamId } = run.data
  const origin = isUuid(run.id) ? { run_id: run.id } : { correlation_id: clip(run.id, 120), source_client: 'api' }
  const envelope = {
    initiative_id: initiativeId,
    workstream_id: isUuid(workstreamId) ? workstreamId : undefined,
    ...origin,
    idempotency_key: id,
    source_session_id: run.sessionId,
    blocking: true,
    continuation: { strategy: 'poll', session_handle: run.sessionId },
  }
  return { ...envelope, ...subjectOf(request) }
}

function subjectOf(request: Request): { context?: string } & Record<string, unknown> {
  const question = questionOf(request)
  if (question) {
    const { header, detail, options, multiSelect } = question
    const isLong = question.question.length > MAX_LINE_LENGTH
    return {
      attention_kind: 'question',
      source_tool: 'ask_user_question',
      question: clip(question.question.trim() || 'The agent has a question.', MAX_LINE_LENGTH),
      context: [header, isLong && question.question, detail].filter(Boolean).join('\n\n') || undefined,
      response_mode: options.length === 0 ? 'free_text' : multiSelect ? 'multi_select' : 'single_select',
      options: options.length === 0 ? undefined : options.map(optionOf),
    }
  }
  const tool = clip(request.kind === 'approval' ? request.toolName : request.kind, 120)
  return {
    attention_kind: 'permission',
    source_tool: tool,
    question: `Allow this ${tool} call once?`,
    context: request.text,
    response_mode: 'single_select',
    options: [ALLOW, DENY],
  }
}

function optionOf({ label, description }: Question['options'][number], index: number): object {
  const shown = description ? clip(description, MAX_DESCRIPTION_LENGTH) : undefined
  return { id: optionId(index), label: clip(label, MAX_LINE_LENGTH), description: shown }
}

export function answerTo(request: Request, { status, answer, resolution_context: context }: Resolution): Answer {
  const candidates = [answer, context?.selected_option_ids, context?.option_ids, context?.answer, context?.note]
  const values = candidates.map(valuesOf).find(found => found.length > 0) ?? []
  // How a refusal looks is not published, so any status that reads like one overrules the answer.
  const stands = !/declin|cancel|reject|den[iy]|dismiss|expir/i.test(typeof status === 'string' ? status : '')
  const question = questionOf(request)
  if (!question) {
    const [only = '', ...others] = values
    return { kind: 'decision', allow: stands && others.length === 0 && Object.values(ALLOW).includes(only) }
  }
  if (!stands || values.length === 0) return { kind: 'dismissed' }
  const labelOf = (value: string): string | undefined =>
    question.options.find(({ label }, index) => value === optionId(index) || value === label)?.label
  const selected = values.flatMap(value => labelOf(value) ?? [])
  const custom = values.filter(value => !labelOf(value)).join('\n')
  return { kind: 'choices', choices: { [question.id]: { selected, custom } } }
}

function valuesOf(answer: unknown): string[] {
  const items: unknown[] = [answer ?? []].flat()
  return items.map(item => (typeof item === 'string' ? item.trim() : JSON.stringify(item))).filter(Boolean)
}

function questionOf(request: Request): Question | undefined {
  return request.kind === 'questions' ? request.questions[0] : undefined
}

function optionId(index: number): string {
  return `option_${index + 1}`
}
