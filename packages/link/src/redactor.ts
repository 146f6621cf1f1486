const MASK = '[redacted]'
/** Shorter values would mask ordinary words. */
const MIN_SECRET_LENGTH = 8

/** Masks text that arrives in pieces. It holds back an ending that may be the start of a secret. */
export interface RedactingStream {
  push(piece: string): string
  flush(): string
}

/** Masks known secret values, also in their URL-encoded and JSON-escaped forms. Overlapping ones share a mask. */
export class Redactor {
  /** Each form, and how often it was added. */
  readonly #secrets = new Map<string, number>()

  /** For a secret that expires: calling the result, once, takes this addition back. */
  add(secret: string): () => void {
    const value = secret.trim().toWellFormed()
    if (value.length < MIN_SECRET_LENGTH) return () => {}
    const formEncoded = new URLSearchParams({ '': value }).toString().slice(1)
    const count = (change: number): void => {
      for (const form of [value, encodeURIComponent(value), formEncoded, JSON.stringify(value).slice(1, -1)]) {
        const times = (this.#secrets.get(form) ?? 0) + change
        if (times > 0) this.#secrets.set(form, times)
        else this.#secrets.delete(form)
      }
    }
    count(1)
    return () => count(-1)
  }

  text(text: string): string {
    return this.#mask(text, 0, text.length).masked
  }

  /** Masks every string of a JSON value, keys included. */
  json<Value>(value: Value): Value {
    if (typeof value === 'string') return this.text(value) as Value
    if (Array.isArray(value)) return value.map((item: unknown) => this.json(item)) as Value
    if (typeof value !== 'object' || value === null) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)])) as Value
  }

  /** However the text is cut into pieces, the output adds up to what {@link text} gives for the whole. */
  stream(): RedactingStream {
    let held = ''
    /** How much of `held` lies under a mask that has already gone out. */
    let covered = 0
    const release = (length: number): string => {
      const { masked, end } = this.#mask(held, covered, length)
      held = held.slice(length)
      covered = end - length
      return masked
    }
    return {
      push: piece => {
        held += piece
        return release(this.#firstUnfinished(held))
      },
      flush: () => release(held.length),
    }
  }

  /** Masks the text between two offsets. It ends later than `to` where a secret reaches across. */
  #mask(text: string, from: number, to: number): { masked: string; end: number } {
    const spans: [start: number, end: number][] = []
    for (const secret of this.#secrets.keys()) {
      for (let at = text.indexOf(secret); at >= 0 && at < to; at = text.indexOf(secret, at + 1)) {
        spans.push([at, at + secret.length])
      }
    }
    let masked = ''
    let done = from
    for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
      if (start >= done) masked += text.slice(done, start) + MASK
      done = Math.max(done, end)
    }
    return { masked: masked + text.slice(done, to), end: Math.max(done, to) }
  }

  /** Where the earliest secret begins that more text could complete; else the text's length. */
  #firstUnfinished(text: string): number {
    let first = text.length
    for (const secret of this.#secrets.keys()) {
      for (let start = Math.max(0, text.length - secret.length + 1); start < first; start++) {
        if (secret[0] === text[start] && secret.startsWith(text.slice(start))) first = start
      }
    }
    return first
  }
}
