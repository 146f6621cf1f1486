// A question as an `elicit` form, and the filled form as an answer.
import type { Answer, Question } from '@workhitch/dsh-interactions'
import * as z from 'zod'

const Filled = z.object({
  action: z.literal('accept'),
  content: z.object({ choice: z.union([z.string(), z.array(z.string())]).nullish(), answer: z.string().nullish() }),
})

export function formFor({ header, question, detail, options, multiSelect }: Question): object {
  const choices = options.map(({ label, description }) => ({
    const: label,
    title: description ? `${label}: ${description}` : label,
  }))
  const choice = multiSelect ? { type: 'array', items: { anyOf: choices } } : { type: 'string', oneOf: choices }
  const answer = { type: 'string', title: options.length > 0 ? 'Or in your own words' : 'Answer' }
  return {
    message: [header, question, detail].filter(Boolean).join('\n\n'),
    requestedSchema: {
      type: 'object',
      properties: options.length > 0 ? { choice: { title: 'Choice', ...choice }, answer } : { answer },
    },
  }
}

export function answerFrom({ id, options }: Question, result: string): Answer {
  const content = Filled.safeParse(JSON.parse(result)).data?.content
  if (!content) return { kind: 'dismissed' }
  const chosen = [content.choice].flat()
  const selected = options.map(option => option.label).filter(label => chosen.includes(label))
  return { kind: 'choices', choices: { [id]: { selected, custom: content.answer || undefined } } }
}
