import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { describeError, Redactor } from '../src/index.ts'

const seeded = { seed: 1, numRuns: 500 }

function redactorOf(...secrets) {
  const redactor = new Redactor()
  for (const secret of secrets) redactor.add(secret)
  return redactor
}

// Two letters make secrets that overlap, nest and repeat.
const letters = options => fc.string({ unit: fc.constantFrom('X', 'Y'), ...options })
const cutUpText = fc.array(letters({ minLength: 8, maxLength: 12 }), { minLength: 1, maxLength: 3 }).chain(secrets => {
  const secret = fc.constantFrom(...secrets)
  const part = fc.oneof(
    secret,
    letters({ maxLength: 4 }),
    fc.constant(' '),
    secret.map(whole => whole.slice(3)),
  )
  return fc.tuple(fc.array(part), fc.array(fc.nat(15), { maxLength: 40 })).map(([parts, lengths]) => {
    let rest = parts.join('')
    const pieces = lengths.map(length => {
      const piece = rest.slice(0, length)
      rest = rest.slice(length)
      return piece
    })
    return { secrets, pieces: [...pieces, rest] }
  })
})

describe('Redactor', () => {
  it('lets no secret out of a stream, however the text is cut, and agrees with masking it whole', async () => {
    await fc.assert(
      fc.property(cutUpText, ({ secrets, pieces }) => {
        const redactor = redactorOf(...secrets)
        const stream = redactor.stream()
        const output = pieces.map(piece => stream.push(piece)).join('') + stream.flush()
        for (const secret of secrets) expect(output).not.toContain(secret)
        expect(output).toBe(redactor.text(pieces.join('')))
      }),
      seeded,
    )
  })

  it('keeps exactly the characters that belong to no secret', async () => {
    await fc.assert(
      fc.property(cutUpText, ({ secrets, pieces }) => {
        const text = pieces.join('')
        const isSecret = at =>
          secrets.some(secret => secret.split('').some((_, back) => back <= at && text.startsWith(secret, at - back)))
        const kept = text.split('').filter((_, at) => !isSecret(at))
        expect(
          redactorOf(...secrets)
            .text(text)
            .replaceAll('[redacted]', ''),
        ).toBe(kept.join(''))
      }),
      seeded,
    )
  })

  it('holds back only what may become a secret, also in an endless run of one', () => {
    const stream = redactorOf('token-1234', 'aaaaaaaa').stream()
    expect(stream.push('say tok')).toBe('say ')
    expect(stream.push('yo ')).toBe('tokyo ')
    expect(stream.push('a'.repeat(1000))).toBe('[redacted]')
    expect(stream.push(`${'a'.repeat(1000)} end`)).toBe(' end')
  })

  it('masks a secret in a URL, a form and JSON, and in the keys and values of an object', () => {
    const secret = 'p@ss "word"/中'
    const redactor = redactorOf(` ${secret}\r\n`)
    expect(redactor.text(encodeURIComponent(secret))).toBe('[redacted]')
    expect(redactor.text(String(new URLSearchParams({ key: secret })))).toBe('key=[redacted]')
    expect(redactor.text(JSON.stringify(secret))).toBe('"[redacted]"')
    expect(redactor.json({ [secret]: [`a ${secret}`, 1, null] })).toEqual({ '[redacted]': ['a [redacted]', 1, null] })
  })

  it('leaves words alone when given a blank or short value', () => {
    expect(redactorOf('', 'true').text('it is true')).toBe('it is true')
  })
})

describe('describeError', () => {
  it('joins the causes and says each once', () => {
    const refused = new AggregateError([new Error('connect ECONNREFUSED')], '')
    expect(describeError(new Error('fetch failed', { cause: refused }))).toBe('fetch failed: connect ECONNREFUSED')
    const circular = new Error('again')
    circular.cause = circular
    expect(describeError(circular)).toBe('again')
  })

  it('makes one printable line of anything', async () => {
    const text = fc.string({ unit: 'binary-ascii' })
    const thrown = fc.oneof(
      fc.anything({ withNullPrototype: true }),
      text.map(message => new Error(message)),
    )
    await fc.assert(
      fc.property(thrown, error => {
        expect(describeError(error)).toMatch(/^\P{Cc}+$/u)
      }),
      seeded,
    )
  })
})
