import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { SilenceGate, spokenText } from '../src/silence.ts'

const chunk = fc.constantFrom('NO', '_REPLY', 'NO_REPLY', ' ', '\n', '\n\n', 'yes')

it('passes only text that the final repeats, so that the server never doubles a reply', async () => {
  const steps = fc.array(fc.array(chunk, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 3 })
  await fc.assert(
    fc.property(steps, chunksOfSteps => {
      const gate = new SilenceGate()
      let [text, streamed, closingOffset] = ['', '', 0]
      for (const [first, ...rest] of chunksOfSteps) {
        const separator = text ? '\n\n' : ''
        closingOffset = text.length + separator.length
        for (const piece of [separator + first, ...rest]) {
          const passed = gate.pass({ type: 'text', text: piece, offset: text.length })
          text += piece
          if (passed) expect(passed.offset).toBe(streamed.length)
          streamed += passed?.text ?? ''
        }
      }
      expect(spokenText(text, closingOffset).slice(0, streamed.length)).toBe(streamed)
    }),
    { seed: 3, numRuns: 3000 },
  )
})
