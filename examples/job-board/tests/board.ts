// A stand-in for the job board. `StandIn` brings the port, the log of calls and the faults.
import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { sendJson, StandIn, until } from '@workhitch/dsh-testkit'

export class Board extends StandIn {
  token = randomUUID()
  #feed = []
  #readUpTo = 0
  #changes = new EventEmitter()

  static start() {
    const board = new Board()
    board.#route('GET /jobs', call => board.#page(call.url.searchParams))
    return board.listen()
  }

  /** Returns the job's distinct answers, as they arrive. */
  open(job) {
    const answers = new Set()
    this.#route(`PUT /answers/${job.id}`, call => void answers.add(call.body.toString()))
    return answers
  }

  /** Resolves once the worker has asked for what follows it. */
  async publish(entry) {
    const after = this.#feed.push(entry)
    this.#changes.emit('change')
    await until('the worker to read the job', () => this.#readUpTo >= after)
  }

  replaceToken() {
    this.token = randomUUID()
    this.#changes.emit('change')
  }

  forgetVolatileState() {
    this.#changes.emit('change')
  }

  #route(route, handle) {
    this.routes.set(route, async (call, response) => {
      if (call.headers.authorization !== `Bearer ${this.token}`) return sendJson(response, 401, {})
      sendJson(response, 200, (await handle(call)) ?? {})
    })
  }

  async #page(query) {
    const after = (this.#readUpTo = Number(query.get('after')))
    const waitMs = after < this.#feed.length ? 0 : Number(query.get('wait')) * 1000
    if (waitMs > 0) await once(this.#changes, 'change', { signal: AbortSignal.timeout(waitMs) }).catch(() => {})
    return { next: String(this.#feed.length), jobs: this.#feed.slice(after) }
  }
}
