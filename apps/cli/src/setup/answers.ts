// The values that `setup` is to store: from flags and the environment, or else from prompts.
import { existsSync } from 'node:fs'
import * as prompts from '@clack/prompts'
import type { Field, Guide } from '@workhitch/dsh-core'
import { absolutePath } from '@workhitch/dsh-host/command'
import { Interrupted, UsageError } from '../failures.ts'
import { outliveTerminal, plain, redactor } from '../terminal.ts'

export interface Answer {
  guide: Guide
  field: Field
  value: string
  fault?: string
  isTyped: boolean
}

export const canAsk = Boolean(process.stdin.isTTY && process.stderr.isTTY)

if (canAsk) outliveTerminal()

/** Prompts go where the progress goes. */
const ON_STDERR = { output: process.stderr }

export async function givenAnswers(guides: Guide[], flagged: Record<string, string>): Promise<Answer[]> {
  const answers: Answer[] = []
  for (const guide of guides) {
    for (const field of guide.fields ?? []) {
      const flag = flagged[field.variable]
      const value = (flag ?? process.env[field.variable] ?? '').trim()
      if (!value && flag === undefined) continue
      const fault = await faultOf(field, value)
      const source = flag !== undefined && 'flag' in field ? field.flag?.split(' ')[0] : field.variable
      // A one-time secret is needed only once, so its fault counts only where the checks find that it is needed.
      if (fault && field.kind !== 'one-time') throw new UsageError(`${source} ${fault}`, `Correct it: ${field.label}`)
      answers.push({ guide, field, value, fault, isTyped: false })
    }
  }
  return answers
}

/** `presentValue` is what the profile has, or would get, if nothing is typed. */
export async function askForAnswers(
  guides: Guide[],
  given: Answer[],
  presentValue: (guide: Guide, key: string) => unknown,
  signal: AbortSignal,
): Promise<Answer[]> {
  const titles = [...new Set(guides.flatMap(guide => guide.title ?? []))]
  const options = titles.map(title => ({ value: title }))
  const message = 'Which networks do you want to set up? Space marks one, Enter goes on.'
  const chosen =
    titles.length > 1
      ? answerTo(await prompts.multiselect({ ...ON_STDERR, signal, message, options, required: false }))
      : titles
  const answers: Answer[] = []
  for (const guide of [
    ...guides.filter(({ title }) => title && chosen.includes(title)),
    ...guides.filter(({ title }) => !title),
  ]) {
    for (const field of guide.fields ?? []) {
      if (given.some(answer => answer.field === field)) continue
      const value = await askUntilValid(field, 'key' in field ? presentValue(guide, field.key) : undefined, signal)
      if (value) answers.push({ guide, field, value, isTyped: true })
    }
  }
  return answers
}

export async function confirm(message: string, signal: AbortSignal): Promise<boolean> {
  return answerTo(await prompts.confirm({ ...ON_STDERR, signal, message, initialValue: false }))
}

export async function choose(message: string, options: { value: string; label: string }[]): Promise<string> {
  return answerTo(await prompts.select({ ...ON_STDERR, message, options }))
}

/** Empty to leave things as they are. */
async function askUntilValid(field: Field, present: unknown, signal: AbortSignal): Promise<string> {
  if (field.kind === 'consent') return present === true || (await confirm(field.label, signal)) ? '1' : ''
  const isSecret = field.kind === 'secret' || field.kind === 'one-time'
  // An expression or a list is not edited at a prompt.
  let initialValue =
    typeof present === 'string'
      ? plain(present)
      : present === undefined && field.kind === 'text'
        ? field.initial
        : undefined
  for (;;) {
    const typed = isSecret
      ? await prompts.password({ ...ON_STDERR, signal, message: `${field.label} (Enter skips it)` })
      : await prompts.text({ ...ON_STDERR, signal, message: field.label, initialValue })
    const value = (answerTo(typed) ?? '').trim()
    if (isSecret) redactor.add(value)
    if (!value && (isSecret || field.isOptional || present !== undefined)) return ''
    const fault = await faultOf(field, value)
    if (!fault) return value
    prompts.log.error(plain(`That ${fault}.`), ON_STDERR)
    initialValue = value
  }
}

async function faultOf(field: Field, value: string): Promise<string | undefined> {
  if (!value) return 'is empty'
  if (/\p{Cc}/u.test(value)) return 'holds a line break or another control character'
  if (field.kind === 'consent' && value !== '1') return 'must be 1'
  if (field.kind === 'folder' && !existsSync(absolutePath(value))) return 'is not an existing folder'
  return field.fault?.(value)
}

function answerTo<Value>(answer: Value): Exclude<Value, symbol> {
  if (prompts.isCancel(answer)) throw new Interrupted('cancelled')
  return answer as Exclude<Value, symbol>
}
