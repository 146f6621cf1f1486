// A person at DSH's Web UI, as far as the server can tell: the same calls and the same event socket as its page.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { WebSocket } from 'ws'
import { until } from '../until.ts'
import type { Dsh } from './dsh.ts'

interface Frame {
  rpcId: string
  payload: { type: string; sessionId?: string; approvalId?: string }
}

export class WebUser implements Disposable {
  readonly #origin: string
  readonly #socket: WebSocket
  readonly #frames: Frame[] = []

  private constructor(origin: string) {
    this.#origin = origin
    this.#socket = new WebSocket(`${origin}/api/events.mux`)
    this.#socket.on('message', (data: Buffer) => this.#frames.push(JSON.parse(data.toString()) as Frame))
    this.#socket.on('error', () => {})
  }

  static async open(dsh: Dsh): Promise<WebUser> {
    const origin = await until('the address of the Web UI', () => /http:\/\/[\d.]+:\d+/.exec(dsh.process.stdout)?.[0])
    const user = new WebUser(origin)
    await once(user.#socket, 'open')
    return user
  }

  /** The sessions whose approvals the page has been asked to show. */
  get askedBy(): (string | undefined)[] {
    return this.#approvals.map(frame => frame.payload.sessionId)
  }

  /** Types into a session, which is created in `cwd` if that is given. */
  async type(text: string, sessionId: string, cwd?: string): Promise<void> {
    if (cwd) await this.#call('session.create', { sessionId, cwd })
    await this.#call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text }] })
  }

  /** The session's stored events with their cards, as the JSON text that the page is sent. */
  history(sessionId: string): Promise<string> {
    return this.#call('session.history', { sessionId })
  }

  /** Waits for the session's first approval, and allows it. */
  async allow(sessionId: string): Promise<void> {
    const { rpcId, payload } = await until(`an approval of ${sessionId} in the browser`, () =>
      this.#approvals.find(frame => frame.payload.sessionId === sessionId),
    )
    const value = { sessionId, approvalId: payload.approvalId, outcome: 'allowed-once' }
    await this.#post('api/respond', { type: 'client-response', rpcId, result: { ok: true, value } })
  }

  /** What a plugin answers to a call from its browser half. */
  async callPlugin(name: string, payload: object): Promise<unknown> {
    const reply = await this.#post(`${name}/call`, {
      type: 'client-request',
      rpcId: randomUUID(),
      method: 'call',
      payload,
    })
    return (JSON.parse(reply) as { result: { value: unknown } }).result.value
  }

  [Symbol.dispose](): void {
    this.#socket.terminate()
  }

  get #approvals(): Frame[] {
    return this.#frames.filter(frame => frame.payload.type === 'approval/requested')
  }

  #call(method: string, payload: object): Promise<string> {
    return this.#post(`api/${method}`, { type: 'client-request', rpcId: randomUUID(), method, payload })
  }

  async #post(path: string, message: object): Promise<string> {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(message) }
    const reply = await (await fetch(`${this.#origin}/${path}`, request)).text()
    if (!/"(ok|accepted)":true/.test(reply)) throw new Error(`The Web UI refused ${path}: ${reply}`)
    return reply
  }
}
