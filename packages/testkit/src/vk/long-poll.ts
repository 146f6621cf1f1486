// The queue of a community's events. `ts` counts the events before a place in it.
import { randomBytes } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { sendJson } from '../server/http.ts'
import { until } from '../until.ts'

const MAX_WAIT_SECONDS = 90

export class LongPoll {
  /** The `ts` of each request, oldest first. */
  readonly requested: number[] = []
  readonly #updates: unknown[] = []
  readonly #keys = new Map<string, 'valid' | 'state-lost'>()
  readonly #held = new Set<() => void>()
  #oldest = 0

  get ts(): number {
    return this.#updates.length
  }

  newKey(): string {
    const key = randomBytes(20).toString('hex')
    this.#keys.set(key, 'valid')
    return key
  }

  /** Queues anything as an update. Returns the wait for a client to ask for what follows it. */
  push(update: unknown): () => Promise<void> {
    const after = this.#updates.push(update)
    this.#wake()
    return async () => {
      await until(`a poll past event ${after}`, () => (this.requested.at(-1) ?? 0) >= after)
    }
  }

  /** `failed: 1` for a client that is behind. */
  forgetHistory(): void {
    this.#oldest = this.ts
  }

  /** `failed: 2`. */
  expireKeys(): void {
    this.#keys.clear()
    this.#wake()
  }

  /** `failed: 3`. */
  loseState(): void {
    for (const key of this.#keys.keys()) this.#keys.set(key, 'state-lost')
    this.#wake()
  }

  serve(query: URLSearchParams, response: ServerResponse): void {
    const [key, ts, wait] = [query.get('key') ?? '', Number(query.get('ts') ?? NaN), Number(query.get('wait'))]
    if (query.get('act') !== 'a_check' || !(ts <= this.ts) || !(wait > 0 && wait <= MAX_WAIT_SECONDS)) {
      return sendJson(response, 400, { error: 'bad request' })
    }
    this.requested.push(ts)
    const release = (): void => {
      clearTimeout(timer)
      this.#held.delete(answer)
    }
    const answer = (): void => {
      release()
      sendJson(response, 200, this.#replyTo(key, ts))
    }
    // A one-second wait is cut short, or every reconnect of every test would pay for it.
    const holds = wait > 1 && ts === this.ts && this.#keys.get(key) === 'valid'
    const timer = setTimeout(answer, holds ? wait * 1000 : 0)
    this.#held.add(answer)
    response.on('close', release)
  }

  #wake(): void {
    for (const answer of this.#held) answer()
  }

  #replyTo(key: string, ts: number): object {
    const state = this.#keys.get(key)
    if (state !== 'valid') return { failed: state ? 3 : 2 }
    if (ts < this.#oldest) return { failed: 1, ts: this.#oldest }
    return { ts: String(this.ts), updates: this.#updates.slice(ts) }
  }
}
