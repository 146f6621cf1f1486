// What a network is asked to show, and what it may answer. All text in a request has had its secrets masked.
import type { Run } from '@workhitch/dsh-core'

/** Offer allow-once and deny, and nothing else. */
export interface Approval {
  kind: 'approval'
  toolName: string
  callId?: string
  /** Why the agent needs it. */
  reason?: string
  /** Set for a shell call only. */
  command?: string
  /** All arguments of the call. */
  args?: unknown
  /** Where the call would run. */
  cwd: string
}

export interface Question {
  /** Not blank, and unique within the request. */
  id: string
  question: string
  header?: string
  detail?: string
  /** Labels are unique and not blank. Without options the answer is typed; beside them it may be. */
  options: { label: string; description?: string }[]
  multiSelect: boolean
}

export interface Questions {
  kind: 'questions'
  questions: Question[]
}

export interface PlanReview {
  kind: 'plan-review'
  question: string
  /** Markdown. */
  plan: string
}

export type Subject = Approval | Questions | PlanReview

export type Request<Data = unknown> = Subject & {
  /** A UUID, the same each time the request is shown. */
  readonly id: string
  readonly run: Run<Data>
  /** The whole request as plain text, with numbered options, for a network that has no form for it. */
  readonly text: string
  readonly askedAtMs: number
  readonly expiresAtMs: number
}

/** `selected` holds option labels. With neither field the question was skipped. */
export interface Choice {
  selected?: string[]
  custom?: string
}

export type Answer =
  /** To an approval or a plan review. Every other answer to these denies. */
  | { kind: 'decision'; allow: boolean; feedback?: string }
  /** To questions, by question id. */
  | { kind: 'choices'; choices: Record<string, Choice> }
  /** A plain message, to a request of one question. An option's number or label selects it. */
  | { kind: 'text'; text: string }
  | { kind: 'dismissed' }

export type Closing =
  | { reason: 'answered'; answer: Exclude<Answer, { kind: 'text' }> }
  /** `withdrawn`: the run or its tool call ended. `unavailable`: nobody can be asked any more. */
  | { reason: 'timed-out' | 'withdrawn' | 'unavailable' }
