import type { Cursors } from '@workhitch/dsh-core'

/** Values of one kind in the journal, by key. They outlast an edit of the row and a restart. */
export class Shelf<Value> {
  readonly #cursors: Cursors
  readonly #prefix: string

  constructor(cursors: Cursors, kind: string) {
    this.#cursors = cursors
    this.#prefix = `${kind}:`
  }

  get(key: string): Value | undefined {
    const stored = this.#cursors.get(this.#prefix + key)
    return stored === undefined ? undefined : (JSON.parse(stored) as Value)
  }

  set(key: string, value: Value): void {
    this.#cursors.set(this.#prefix + key, JSON.stringify(value))
  }

  delete(key: string): void {
    this.#cursors.delete(this.#prefix + key)
  }

  keys(): string[] {
    return this.#cursors.entries(this.#prefix).map(([name]) => name.slice(this.#prefix.length))
  }
}
