// Checks an answer against its request. What passes is all that the agent can be told.
import { readChoice } from './plain-text.ts'
import type { Answer, Choice, Question, Subject } from './request.ts'

type Checked = Exclude<Answer, { kind: 'text' }>

export function checkAnswer(subject: Subject, answer: Answer): Checked | { fault: string } {
  if (subject.kind !== 'questions') {
    if (subject.kind === 'plan-review' && answer.kind === 'dismissed') return answer
    if (answer.kind !== 'decision') return { kind: 'decision', allow: false }
    // oxlint-disable-next-line no-unnecessary-boolean-literal-compare -- from JavaScript, "false" must not grant
    return { kind: 'decision', allow: answer.allow === true, feedback: answer.feedback?.trim() || undefined }
  }
  const [first, second] = subject.questions
  switch (answer.kind) {
    case 'dismissed':
      return answer
    case 'choices':
      return checkChoices(subject.questions, answer.choices)
    case 'text':
      return first && !second
        ? checkChoices([first], { [first.id]: readChoice(first, answer.text) })
        : { fault: 'One message cannot answer several questions.' }
    case 'decision':
      return { fault: 'A question takes an answer, not a decision.' }
  }
}

function checkChoices(questions: Question[], given: Record<string, Choice>): Checked | { fault: string } {
  const unread = new Map(Object.entries(given))
  const choices: [string, Choice][] = []
  for (const { id, options, multiSelect } of questions) {
    const selected = [...new Set(unread.get(id)?.selected)]
    const custom = unread.get(id)?.custom?.trim()
    unread.delete(id)
    if (!selected.every(label => options.some(option => option.label === label))) {
      return { fault: `The answer to "${id}" selects an option that was not offered.` }
    }
    if (selected.length > 1 && !multiSelect) return { fault: `The question "${id}" takes one option.` }
    choices.push([id, { selected, ...(custom && { custom }) }])
  }
  return unread.size > 0
    ? { fault: 'The answer names a question that was not asked.' }
    : { kind: 'choices', choices: Object.fromEntries(choices) }
}
