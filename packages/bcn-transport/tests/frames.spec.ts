import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { FrameLimit } from '../src/frame-limit.ts'
import { decodeFrame } from '../src/frames.ts'
import { encodeJson } from '../src/json.ts'
import { judgeOnboardingToken } from '../src/onboarding-token.ts'

const seeded = { seed: 1, numRuns: 300 }
const MAX_BYTES = 16 * 1024 * 1024

it('refuses an oversized or cut-off request under its own id, and never under one from its params', async () => {
  const params = { id: 'inner', text: 'x'.repeat(5000) }
  await fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.boolean(), fc.nat(2), (id, isSorted, indent) => {
      const frame = isSorted ? { id, method: 'm', params, type: 'req' } : { type: 'req', id, method: 'm', params }
      const utf8 = Buffer.from(JSON.stringify(frame, null, indent))
      expect(decodeFrame(utf8, utf8.length)).toEqual(frame)
      expect(decodeFrame(utf8, utf8.length - 1)).toMatchObject({ type: 'bad-req', id, code: 'BCN_TOO_LARGE' })
      expect(decodeFrame(utf8.subarray(0, -1), MAX_BYTES)).toMatchObject({ type: 'bad-req', id, code: 'BCN_INVALID' })
    }),
    seeded,
  )
  expect(decodeFrame(Buffer.from(JSON.stringify({ type: 'req', params })), 100)).toBeUndefined()
})

it('takes no arbitrary bytes for a frame or a token', async () => {
  const bytes = fc.oneof(fc.uint8Array({ maxLength: 200, size: 'max' }), fc.json()).map(value => Buffer.from(value))
  await fc.assert(
    fc.property(bytes, utf8 => {
      expect(decodeFrame(utf8, 100)).toBeUndefined()
      expect(judgeOnboardingToken(Buffer.concat([utf8, Buffer.alloc(32)]).toString('base64url'), 0).kind).toBe(
        'unusable',
      )
    }),
    seeded,
  )
})

it('writes any text as well-formed JSON, and changes nothing but unpaired surrogates', async () => {
  const text = fc.string({ unit: fc.constantFrom('\\', 'u', 'd83d', '\ud83d', '\ude00', '"', '中') })
  await fc.assert(
    fc.property(text, value => {
      expect(JSON.parse(encodeJson({ [value]: value }))).toEqual({ [value.toWellFormed()]: value.toWellFormed() })
    }),
    seeded,
  )
})

it.each([
  [1009, 8],
  [1006, 24],
])('finds a limit that passes when a gateway ends the socket with %i, within %i sockets', async (code, mostSockets) => {
  await fc.assert(
    fc.property(fc.integer({ min: 65_536, max: MAX_BYTES - 1 }), gatewayBytes => {
      const limit = new FrameLimit(MAX_BYTES)
      for (let sockets = 0; sockets < mostSockets && limit.bytes(0) > gatewayBytes; sockets++) {
        limit.closed(code, limit.bytes(0), 0)
      }
      expect(limit.bytes(0)).toBeLessThanOrEqual(gatewayBytes)
      expect(limit.bytes(0)).toBeGreaterThanOrEqual(Math.floor(gatewayBytes / 2))
      expect(limit.bytes(3_600_000)).toBe(MAX_BYTES)
    }),
    seeded,
  )
})

it('does not blame an outage on a size that has passed before, or on a short frame', () => {
  const limit = new FrameLimit(MAX_BYTES)
  for (let outages = 0; outages < 9; outages++) limit.closed(1006, 5000, 0)
  limit.passed(1_000_000)
  for (let outages = 0; outages < 9; outages++) limit.closed(1006, 1_000_000, 0)
  expect(limit.bytes(0)).toBe(MAX_BYTES)
})
