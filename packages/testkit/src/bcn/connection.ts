// One Bot socket. Its frames are handled strictly one after another, so a reply proves that all before it were.
import { randomUUID } from 'node:crypto'
import type { WebSocket } from 'ws'
import { until } from '../until.ts'
import type { BcnBot } from './bot.ts'
import {
  DispatchError,
  type EventFrame,
  Frame,
  parseJson,
  parseOrRefuse,
  RequestError,
  type RequestFrame,
  type ResponseFrame,
} from './frames.ts'

export interface FrameHandlers {
  /** Returns the reply's payload, or throws a `RequestError` or a `DispatchError`. */
  request(connection: BcnConnection, frame: RequestFrame): unknown
  event(connection: BcnConnection, frame: EventFrame): void
}

export class BcnConnection {
  /** Set by a successful `bot.connect`. */
  bot: BcnBot | undefined
  protocolVersion: number | undefined
  /** Every message from the client, as it arrived. */
  readonly texts: string[] = []
  /** Those that were well-formed. */
  readonly frames: Frame[] = []
  /** The message of each `dispatch_error` sent. */
  readonly rejections: string[] = []
  /** The last accepted event of each run. It belongs to the socket, so a new socket starts empty. */
  readonly lastEvents = new Map<string, { seq: number; payload: unknown }>()
  pings = 0
  closeCode: number | undefined
  readonly #socket: WebSocket
  readonly #handlers: FrameHandlers
  readonly #replyListeners = new Map<string, (reply: ResponseFrame) => void>()
  #backlog = Promise.resolve()

  constructor(socket: WebSocket, handlers: FrameHandlers) {
    this.#socket = socket
    this.#handlers = handlers
    socket.on('message', (data: Buffer, isBinary) => {
      if (!isBinary) this.#backlog = this.#backlog.then(() => this.#receive(data.toString()))
    })
    socket.on('ping', () => this.pings++)
    // `ws` itself closes with 1009 after a message over the size limit.
    socket.on('error', () => this.#releaseBot())
    socket.on('close', code => {
      this.closeCode = code
      this.#releaseBot()
    })
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN
  }

  send(frame: object): void {
    this.sendRaw(JSON.stringify(frame))
  }

  /** A string goes as a text message and bytes as a binary one. */
  sendRaw(data: string | Uint8Array): void {
    this.#socket.send(data)
  }

  /** Sends a request, and calls back in the order of the socket's frames when its reply comes. */
  post(method: string, params: unknown, id: string, onReply: (reply: ResponseFrame) => void): void {
    this.#replyListeners.set(id, onReply)
    this.send({ type: 'req', id, method, params })
  }

  /** Sends any request and resolves with the reply, which `onReply` sees first. */
  request(method: string, params: unknown, onReply?: (reply: ResponseFrame) => void): Promise<ResponseFrame> {
    let received: ResponseFrame | undefined
    this.post(method, params, randomUUID(), reply => {
      onReply?.(reply)
      received = reply
    })
    return until(`the reply to ${method}`, () => received)
  }

  /** Without a code, the client sees 1005. */
  close(code?: number, reason?: string): void {
    this.#releaseBot()
    this.#socket.close(code, reason)
  }

  terminate(): void {
    this.#releaseBot()
    this.#socket.terminate()
  }

  #releaseBot(): void {
    if (this.bot?.connection === this) this.bot.connection = undefined
  }

  async #receive(text: string): Promise<void> {
    this.texts.push(text)
    try {
      const frame = parseOrRefuse(Frame, parseJson(text), 'not an envelope')
      this.frames.push(frame)
      if (frame.type === 'req') await this.#answer(frame)
      else if (frame.type === 'event') this.#handlers.event(this, frame)
      else this.#settle(frame)
    } catch (error) {
      if (!(error instanceof DispatchError)) throw error
      this.rejections.push(error.message)
      this.send({ type: 'res', id: 'error', ok: false, error: { code: 'dispatch_error', message: error.message } })
    }
  }

  async #answer(frame: RequestFrame): Promise<void> {
    try {
      this.send({ type: 'res', id: frame.id, ok: true, payload: await this.#handlers.request(this, frame) })
    } catch (error) {
      if (!(error instanceof RequestError)) throw error
      const { code, message, closes } = error
      this.send({
        type: 'res',
        id: frame.id,
        ok: false,
        error: { code, message, ...(!closes && { retryable: false }) },
      })
      if (closes) this.close()
    }
  }

  #settle(reply: ResponseFrame): void {
    this.#replyListeners.get(reply.id)?.(reply)
    this.#replyListeners.delete(reply.id)
  }
}
