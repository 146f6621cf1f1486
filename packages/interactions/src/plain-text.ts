// A request as plain text, and a plain message as its answer.
import type { Approval, Choice, Question, Subject } from './request.ts'

export function describe(subject: Subject): string {
  switch (subject.kind) {
    case 'approval':
      return describeApproval(subject)
    case 'questions':
      return subject.questions.map(describeQuestion).join('\n\n')
    case 'plan-review':
      return `${subject.question}\n\n${subject.plan}`
  }
}

/** The call comes first, so that a reason, which the model writes, cannot pose as it. */
function describeApproval({ toolName, command, args, cwd, reason }: Approval): string {
  const call = command ?? JSON.stringify(args, undefined, 2)
  return lines(`Allow ${toolName} once, in ${cwd}?`, call, reason && `Reason: ${reason.replaceAll(/\s+/g, ' ')}`)
}

function describeQuestion({ header, question, detail, options, multiSelect }: Question): string {
  const numbered = options.map(
    ({ label, description }, index) => `${index + 1}. ${label}${description ? `: ${description}` : ''}`,
  )
  return lines(header, question, detail, ...numbered, multiSelect ? 'Several may be chosen, with commas between.' : '')
}

function lines(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n')
}

/** Selects only if the whole message names options. Anything else reaches the model as it was typed. */
export function readChoice({ options, multiSelect }: Question, text: string): Choice {
  const labels = options.map(option => option.label)
  const labelOf = (typed: string): string | undefined => {
    const word = typed.trim()
    return (
      labels.find(label => label === word) ??
      labels.find(label => label.toLowerCase() === word.toLowerCase()) ??
      (/^\d+$/.test(word) ? labels[Number(word) - 1] : undefined)
    )
  }
  const named = (multiSelect && !labelOf(text) ? text.split(',') : [text]).map(labelOf)
  return named.every(label => label !== undefined) ? { selected: named } : { custom: text }
}
