// A request as buttons, for a network that has them.
import type { Answer, Request } from '@workhitch/dsh-interactions'

const DECISIONS = { approval: ['Allow once', 'Deny'], 'plan-review': ['Approve the plan', 'Keep planning'] } as const

export interface Button {
  label: string
  answer: Answer
}

/** Options are numbered as in the request's `text`. One press answers it all, so set `limits.questions` to 1. */
export function buttonsOf(request: Request): Button[] {
  if (request.kind !== 'questions') {
    return DECISIONS[request.kind].map((label, index) => ({ label, answer: { kind: 'decision', allow: index === 0 } }))
  }
  return request.questions.flatMap(({ id, options }) =>
    options.map(({ label }, index) => ({
      label: `${index + 1}. ${label}`,
      answer: { kind: 'choices', choices: { [id]: { selected: [label] } } },
    })),
  )
}
