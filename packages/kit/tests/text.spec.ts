import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { clip, framed, piecesOf } from '../src/text.ts'

const SEEDED = { seed: 20270102, numRuns: 300 }

it('cuts text into whole characters that fit and add up', async () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '\n', '🦩', '界'), maxLength: 80, size: 'max' })
  const property = fc.property(texts, fc.integer({ min: 2, max: 20 }), (text, length) => {
    const pieces = [...piecesOf(text, length)]
    expect(pieces.join('')).toBe(text)
    expect([...pieces, clip(text, length)].filter(piece => piece.length > length || !piece.isWellFormed())).toEqual([])
  })
  await fc.assert(property, SEEDED)
})

it('lets no text close its frame or open another, and leaves other markup as it is', async () => {
  const texts = fc.string({ unit: fc.constantFrom('<', '/', ' ', '>', 'chat_message', 'CHAT_context'), size: 'medium' })
  const property = fc.property(texts, text => {
    expect(framed('chat_message', text).match(/<[\s/]*chat_/gi)).toEqual(['<chat_', '</chat_'])
  })
  await fc.assert(property, SEEDED)
  expect(framed('chat_message', '<b>a < b</b>')).toBe('<chat_message>\n<b>a < b</b>\n</chat_message>')
})
