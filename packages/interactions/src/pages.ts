// Fits any number of questions and options into the requests that a network can hold, and joins the answers again.
// Options past the limit become further questions (multi-select), or lie behind a "More options" choice.
import type { Question as HostQuestion, QuestionAnswers } from '@workhitch/dsh-host'
import type { Choice, Question } from './request.ts'
import type { Limits } from './service.ts'

type HostAnswer = QuestionAnswers['answers'][number]

interface Option {
  label: string
  description?: string
  /** The label as the agent wrote it, before masking. */
  original: string
}

interface Page {
  source: HostQuestion
  answer: HostAnswer
  options: Option[]
  /** The label that leads to `rest`. */
  more?: string
  rest: Option[]
  /** Says that the options go on elsewhere. */
  note?: string
}

export async function askInPages(
  questions: HostQuestion[],
  { questions: maxQuestions = Infinity, options: maxOptions = Infinity }: Limits,
  mask: (text: string) => string,
  ask: (questions: Question[]) => Promise<Record<string, Choice>>,
): Promise<HostAnswer[]> {
  const answers: HostAnswer[] = []
  const queue = questions.flatMap(source => {
    const answer = { id: source.id, selected: [] }
    answers.push(answer)
    const whole = { source, answer, options: optionsOf(source, mask), rest: [] }
    return source.multiSelect ? splitUp(whole, maxOptions) : [firstPage(whole, maxOptions)]
  })
  while (queue.length > 0) {
    const pages = new Map<string, Page>()
    for (const page of queue.splice(0, maxQuestions)) {
      pages.set(unused(mask(page.source.id).trim() || 'question', pages), page)
    }
    const choices = await ask(Array.from(pages, ([id, page]) => questionOf(id, page)))
    const turned = [...pages].flatMap(([id, page]) => record(page, choices[id] ?? {}))
    queue.unshift(...turned.map(page => firstPage(page, maxOptions)))
  }
  return answers
}

function optionsOf({ options = [] }: HostQuestion, mask: (text: string) => string): Option[] {
  const byLabel = new Map<string, Option>()
  for (const { label: original, description } of options) {
    const label = unused(mask(original).trim() || '(blank)', byLabel)
    byLabel.set(label, { label, description, original })
  }
  return [...byLabel.values()]
}

function unused(name: string, taken: { has(name: string): boolean; size: number }): string {
  return taken.has(name) ? unused(`${name} (${taken.size + 1})`, taken) : name
}

function splitUp(whole: Page, maxOptions: number): Page[] {
  const count = Math.ceil(whole.options.length / maxOptions)
  if (count <= 1) return [whole]
  return Array.from({ length: count }, (_, index) => ({
    ...whole,
    options: whole.options.slice(index * maxOptions, (index + 1) * maxOptions),
    note: `Options, part ${index + 1} of ${count}.`,
  }))
}

function firstPage(whole: Page, maxOptions: number): Page {
  if (whole.options.length <= maxOptions) return whole
  const options = whole.options.slice(0, Math.max(maxOptions - 1, 1))
  const more = unused('More options…', new Set(options.map(option => option.label)))
  return { ...whole, options, more, rest: whole.options.slice(options.length) }
}

function questionOf(id: string, { source, options, more, rest, note }: Page): Question {
  const offered = options.map(({ label, description }) => ({ label, description }))
  if (more) offered.push({ label: more, description: rest.map(option => option.label).join('; ') })
  return {
    id,
    question: source.question.trim() || id,
    header: source.header,
    detail: [source.detail, note].filter(Boolean).join('\n\n') || undefined,
    options: offered,
    multiSelect: source.multiSelect === true && offered.length > 0,
  }
}

/** Returns the options that are still to be shown, if the person asked for them. */
function record(page: Page, { selected = [], custom }: Choice): Page[] {
  const { answer, options, more, rest } = page
  answer.selected.push(...options.filter(option => selected.includes(option.label)).map(option => option.original))
  if (custom) answer.custom = answer.custom ? `${answer.custom}\n${custom}` : custom
  return more && selected.includes(more) ? [{ ...page, options: rest, more: undefined, rest: [] }] : []
}
