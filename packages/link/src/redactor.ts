const MASK = '[redacted]'
/** Shorter values would mask ordinary words. */
const MIN_SECRET_LENGTH = 8

/** Masks text that arrives in pieces. It holds back an ending that may be the start of a secret. */
export interface RedactingStream {
  push(piece: string): string
  flush(): string
}

/** Masks known secret values, also in their URL-encoded and JSON-escaped forms. */
export class Redactor {
  /** Longest first, so that a secret which contains another is masked whole. */
  #secrets: string[] = []

  add(secret: string): void {
    const value = secret.trim().toWellFormed()
    if (value.length < MIN_SECRET_LENGTH) return
    const forms = [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)]
    this.#secrets = [...new Set([...this.#secrets, ...forms])].sort((a, b) => b.length - a.length)
  }

  text(text: string): string {
    return this.#secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text)
  }

  /** Masks every string of a JSON value, keys included. */
  json<Value>(value: Value): Value {
    if (typeof value === 'string') return this.text(value) as Value
    if (Array.isArray(value)) return value.map((item: unknown) => this.json(item)) as Value
    if (typeof value !== 'object' || value === null) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)])) as Value
  }

  stream(): RedactingStream {
    let held = ''
    const release = (length: number): string => {
      const released = held.slice(0, length)
      held = held.slice(length)
      return this.text(released)
    }
    return {
      push: piece => {
        held += piece
        return release(this.#safeLength(held))
      },
      flush: () => release(held.length),
    }
  }

  /** The longest prefix that cuts through no secret, whether whole or still arriving. */
  #safeLength(text: string): number {
    let cut = text.length
    for (const secret of this.#secrets) {
      for (let start = Math.max(0, cut - secret.length + 1); start < cut; start++) {
        if (secret[0] === text[start] && secret.startsWith(text.slice(start, start + secret.length))) {
          cut = start
        }
      }
    }
    const straddled = this.#secrets.some(secret => {
      const start = cut > 0 ? text.lastIndexOf(secret, cut - 1) : -1
      return start >= 0 && start + secret.length > cut
    })
    return straddled ? 0 : cut
  }
}
