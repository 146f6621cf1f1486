// One WebSocket's life. Open is not alive: a peer that is silent, or ignores the closing handshake, is cut off.
import type { Socket } from 'node:net'
import { type ClientOptions, WebSocket } from 'ws'
import { type Route, toResponse } from './http.ts'
import { LinkError } from './link-error.ts'
import { Watchdog } from './liveness.ts'
import type { Redactor } from './redactor.ts'
import { checkedHeaders, redactorFor, refusalOf } from './refusal.ts'

const CLOSE_HANDSHAKE_MS = 1000
/** A ping follows every so many bytes, also inside a message, so that a slow upload keeps producing pongs. */
const FRAGMENT_BYTES = 256 * 1024

export interface SocketOptions {
  protocols?: string[]
  headers?: Record<string, string>
  /** Gives up the opening, and closes the socket once it is open. */
  signal: AbortSignal
  /** The wait for the upgrade, and for the answer to a ping. */
  timeoutMs: number
  pingIntervalMs: number
  /** A longer incoming message ends the socket. */
  maxMessageBytes: number
}

/** Why a socket ended. */
export class SocketClosed extends LinkError {
  /** The peer's close code; 1005 if it gave none, 1006 if the connection just broke. */
  readonly code: number
  /** Masked. */
  readonly reason: string

  constructor(host: string, code: number, reason: string) {
    super(
      code === 1006
        ? `the connection to ${host} broke`
        : `${host} closed the connection (code ${code}${reason && `, ${reason}`})`,
    )
    this.code = code
    this.reason = reason
  }
}

export class LiveSocket {
  /** Resolves, when the socket is gone, with a {@link SocketClosed} or with the reason why this side cut it. */
  readonly closed: Promise<Error>
  readonly #socket: WebSocket
  readonly #wire: Socket
  #cutFor: Error | undefined
  #unpingedBytes = 0
  #numberedPings = 0
  readonly #flushes = new Map<number, (isRead: boolean) => void>()

  constructor(socket: WebSocket, wire: Socket, options: SocketOptions, redactor: Redactor) {
    const { host } = new URL(socket.url)
    const silenceMs = options.pingIntervalMs + options.timeoutMs
    const watchdog = new Watchdog(silenceMs, () =>
      this.cut(new LinkError(`${host} has been silent for ${silenceMs / 1000} s`)),
    )
    const pings = setInterval(() => this.#ping(), options.pingIntervalMs)
    const onAbort = (): void => void this.close()
    this.#socket = socket
    this.#wire = wire
    // Bytes, not messages: a long download is a sign of life.
    wire.on('data', () => watchdog.feed())
    socket.pause()
    socket.on('error', error => (this.#cutFor ??= new LinkError(`${host} sent a bad frame`, { cause: error })))
    socket.on('pong', data => this.#settleFlushes(Number(data.toString()), true))
    options.signal.addEventListener('abort', onAbort)
    this.closed = new Promise(resolve => {
      socket.once('close', (code, reason) => {
        watchdog.stop()
        clearInterval(pings)
        this.#settleFlushes(Infinity, false)
        options.signal.removeEventListener('abort', onAbort)
        resolve(this.#cutFor ?? new SocketClosed(host, code, redactor.text(reason.toString())))
      })
    })
  }

  /** The subprotocol that the server chose. */
  get protocol(): string {
    return this.#socket.protocol
  }

  get isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN
  }

  /** Bytes that were sent and have not yet left this process. */
  get bufferedBytes(): number {
    return this.#socket.bufferedAmount
  }

  /** Grows also while a long message is still arriving. */
  get receivedBytes(): number {
    return this.#wire.bytesRead
  }

  /** Starts reading; nothing is missed before the call. Binary messages are skipped. A throw cuts the socket. */
  onText(listener: (utf8: Buffer) => void): void {
    this.#socket.on('message', (data, isBinary) => {
      if (isBinary || this.#cutFor) return
      try {
        listener(data as Buffer)
      } catch (cause) {
        this.cut(new LinkError('a message could not be handled', { cause }))
      }
    })
    this.#socket.resume()
  }

  /** Writes one text message. False if the socket is no longer open. */
  send(text: string | Buffer): boolean {
    if (!this.isOpen) return false
    let rest = typeof text === 'string' ? Buffer.from(text) : text
    do {
      const fragment = rest.subarray(0, FRAGMENT_BYTES)
      rest = rest.subarray(FRAGMENT_BYTES)
      this.#socket.send(fragment, { binary: false, fin: rest.length === 0 })
      this.#unpingedBytes += fragment.length
      if (this.#unpingedBytes >= FRAGMENT_BYTES) this.#ping()
    } while (rest.length > 0)
    return true
  }

  /** True once the peer has read all that was sent so far, as a pong shows; false if the socket goes first. */
  flushed(): Promise<boolean> {
    if (!this.isOpen) return Promise.resolve(false)
    const number = ++this.#numberedPings
    this.#socket.ping(String(number))
    return new Promise(resolve => this.#flushes.set(number, resolve))
  }

  async close(code = 1000, reason = ''): Promise<void> {
    this.#socket.resume()
    this.#socket.close(code, reason)
    await this.closed
  }

  /** Drops the connection with no handshake. */
  cut(reason: Error): void {
    this.#cutFor ??= reason
    this.#socket.terminate()
  }

  /** A peer may answer only the latest of several pings. */
  #settleFlushes(upTo: number, isRead: boolean): void {
    for (const [number, settle] of this.#flushes) {
      if (!(number <= upTo)) return
      this.#flushes.delete(number)
      settle(isRead)
    }
  }

  #ping(): void {
    this.#unpingedBytes = 0
    if (this.isOpen) this.#socket.ping()
  }
}

/** `opening` aborts only the upgrade. */
export function upgrade(url: URL, route: Route, options: SocketOptions, opening: AbortSignal): Promise<LiveSocket> {
  opening.throwIfAborted()
  const redactor = redactorFor(url, options)
  const settings: ClientOptions & { closeTimeout: number } = {
    ...route,
    headers: Object.fromEntries(checkedHeaders(options.headers)),
    maxPayload: options.maxMessageBytes,
    // Compression is asynchronous and costs memory for each socket.
    perMessageDeflate: false,
    closeTimeout: CLOSE_HANDSHAKE_MS,
  }
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url, options.protocols, settings)
    opening.addEventListener('abort', () => socket.terminate())
    socket.on('error', reject)
    socket.once('upgrade', answer => {
      socket.once('open', () => resolve(new LiveSocket(socket, answer.socket, options, redactor)))
    })
    socket.once('unexpected-response', (_request, answer) => {
      void Promise.resolve(answer)
        .then(toResponse)
        .then(response => refusalOf(url, response, redactor))
        .then(reject, reject)
        .finally(() => socket.terminate())
    })
  })
}
