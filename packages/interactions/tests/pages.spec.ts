import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { askInPages } from '../src/pages.ts'

// Models repeat ids and labels, leave them blank, and may hit on the label that turns the page.
const name = fc.constantFrom('a', 'b', 'a (2)', '', ' ', '__proto__', 'More options…', 'secret-1', 'secret-2')
const question = fc.record({
  id: name,
  labels: fc.array(name, { maxLength: 12 }),
  multiSelect: fc.boolean(),
  wanted: fc.nat(),
})
const limits = fc.record({ questions: fc.integer({ min: 1, max: 4 }), options: fc.integer({ min: 2, max: 5 }) })
const mask = text => text.replace(/secret-\d/, '***')

it('keeps every request within the limits, and lets a person reach every option of every question', async () => {
  const property = fc.asyncProperty(fc.array(question, { maxLength: 7 }), limits, async (given, limit) => {
    const questions = given.map(({ id, labels, multiSelect, wanted }) => ({
      id,
      multiSelect,
      question: 'Which?',
      options: labels.map((label, index) => ({
        label,
        description: index === wanted % labels.length ? 'wanted' : 'other',
      })),
    }))

    const answers = await askInPages(questions, limit, mask, async page => {
      expect(page.length).toBeLessThanOrEqual(limit.questions)
      expect(new Set(page.map(({ id }) => id.trim()).filter(Boolean)).size).toBe(page.length)
      expect(JSON.stringify(page)).not.toContain('secret')
      const choices = page.map(({ id, options }) => {
        expect(options.length).toBeLessThanOrEqual(limit.options)
        expect(new Set(options.map(({ label }) => label.trim()).filter(Boolean)).size).toBe(options.length)
        const wanted = options.find(option => option.description === 'wanted')
        const pick = wanted ?? options.find(option => option.description !== 'other')
        return [id, { selected: pick ? [pick.label] : [] }]
      })
      return Object.fromEntries(choices)
    })

    const expected = given.map(({ id, labels, wanted }) => ({
      id,
      selected: labels.length > 0 ? [labels[wanted % labels.length]] : [],
    }))
    expect(answers).toEqual(expected)
  })
  await fc.assert(property, { seed: 5, numRuns: 300 })
})
