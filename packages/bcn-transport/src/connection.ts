// What the Bot writes on one socket: events, requests, replies and heartbeats.
import { describeError, LinkError, type Redactor, withDeadline } from '@workhitch/dsh-link'
import { type LiveSocket, SocketClosed } from '@workhitch/dsh-link/net'
import type { FrameLimit } from './frame-limit.ts'
import type { BadFrame, ResponseFrame, ServerError } from './frames.ts'
import { encodeJson } from './json.ts'
import { type Receipt, Receipts } from './receipts.ts'
import type {
  BcnConnection,
  BcnEventName,
  BcnEventPayload,
  BcnReply,
  BcnRequestError,
  BcnRequestOptions,
  EmitResult,
  RejectionReason,
} from './service.ts'
import type { Settings } from './settings.ts'

/** Sizes of the unconfirmed backlog. When it is full only replies are written, and at the last size nothing is. */
const CONGESTED = { frames: 256, bytes: 1024 * 1024 }
const FULL = { frames: 4096, bytes: 32 * 1024 * 1024 }
const HOPELESS = { frames: 8192, bytes: 128 * 1024 * 1024 }

/** Every rejected event has the same code; only the message tells them apart. */
const REJECTIONS: [RegExp, RejectionReason][] = [
  [/runId is unknown/, 'unknown-run'],
  [/terminal or expired/, 'run-ended'],
  [/invalid V3 run event|does not match payload seq|identity mismatch|duplicate or regressed/, 'invalid'],
]

/** What a Bot's sockets share. */
export interface Uplink {
  settings: Settings
  frameLimit: FrameLimit
  redactor: Redactor
  nextSeq: () => number
  load: () => number
}

type Encoded = { kind: 'frame'; frame: Buffer } | Extract<EmitResult, { kind: 'too-large' | 'rejected' }>

export class Connection implements BcnConnection {
  readonly botUuid: string
  readonly #socket: LiveSocket
  readonly #uplink: Uplink
  readonly #receipts: Receipts
  readonly #heartbeats: NodeJS.Timeout
  readonly #awaited = new Map<string, PromiseWithResolvers<unknown>>()
  #requests = 0

  constructor(botUuid: string, socket: LiveSocket, uplink: Uplink) {
    this.botUuid = botUuid
    this.#socket = socket
    this.#uplink = uplink
    this.#receipts = new Receipts(socket, uplink.settings.connectionTimeoutMs, uplink.load)
    this.#heartbeats = setInterval(() => {
      if (this.#receipts.backlog.frames === 0) void this.#receipts.send()
    }, uplink.settings.heartbeatIntervalMs)
  }

  get congested(): boolean {
    return this.#backlogIs(CONGESTED)
  }

  async emit(event: BcnEventName, payload: BcnEventPayload): Promise<EmitResult> {
    if (!this.#hasRoom()) return { kind: 'lost' }
    const seq = this.#uplink.nextSeq()
    const encoded = this.#encode({ type: 'event', event, seq, payload: { ...payload, seq, ts: Date.now() } })
    if (encoded.kind !== 'frame') return encoded
    const receipt = await this.#send(encoded.frame)
    if (receipt.kind === 'lost') return receipt
    if (!receipt.error) return { kind: 'confirmed' }
    const message = this.#uplink.redactor.text(receipt.error.message)
    return { kind: 'rejected', reason: REJECTIONS.find(([text]) => text.test(message))?.[1] ?? 'other', message }
  }

  async request(method: string, params: object, options: BcnRequestOptions = {}): Promise<unknown> {
    const { signal, timeoutMs = this.#uplink.settings.connectionTimeoutMs } = options
    if (signal?.aborted) throw new RequestError('BCN_ABORTED', 'not-sent', `${method} was cancelled`)
    if (!this.#hasRoom()) throw new RequestError('BCN_NOT_CONNECTED', 'not-sent', 'BCN is unreachable or too busy')
    const id = `request-${++this.#requests}`
    const encoded = this.#encode({ type: 'req', id, method, params })
    if (encoded.kind !== 'frame') {
      throw new RequestError(encoded.kind === 'too-large' ? 'BCN_TOO_LARGE' : 'BCN_INVALID', 'not-sent', fault(encoded))
    }
    const answer = Promise.withResolvers<unknown>()
    this.#awaited.set(id, answer)
    void this.#send(encoded.frame, timeoutMs).then(receipt => {
      if (receipt.kind === 'handled' && receipt.error) this.#awaited.get(id)?.reject(this.#refused(receipt.error))
    })
    try {
      return await withDeadline({ from: 'BCN', timeoutMs, signal }, () => answer.promise)
    } catch (error) {
      if (error instanceof RequestError) throw error
      throw new RequestError(signal?.aborted ? 'BCN_ABORTED' : 'BCN_TIMEOUT', 'unknown', describeError(error))
    } finally {
      this.#awaited.delete(id)
    }
  }

  reply(id: string, reply: BcnReply): void {
    if (this.#backlogIs(HOPELESS)) return this.#socket.cut(new LinkError('the server sends but does not read'))
    let encoded = this.#encode({ type: 'res', id, ...reply })
    if (encoded.kind !== 'frame') {
      encoded = this.#encode({ type: 'res', id, ok: false, error: { code: 'INTERNAL_ERROR', message: fault(encoded) } })
    }
    if (encoded.kind === 'frame') void this.#send(encoded.frame)
  }

  receive(frame: ResponseFrame | BadFrame): void {
    const awaited = this.#awaited.get(frame.id)
    if (frame.type !== 'res') awaited?.reject(new RequestError(frame.code, 'unknown', frame.message))
    else if (this.#receipts.take(frame)) return
    else if (frame.ok) awaited?.resolve(frame.payload)
    else awaited?.reject(this.#refused(frame.error))
  }

  /** Call it when the socket is gone. */
  end(reason: Error): void {
    clearInterval(this.#heartbeats)
    const largestLost = this.#receipts.end()
    if (reason instanceof SocketClosed) this.#uplink.frameLimit.closed(reason.code, largestLost, Date.now())
    for (const awaited of this.#awaited.values()) {
      awaited.reject(new RequestError('BCN_NOT_CONNECTED', 'unknown', 'the connection ended before BCN answered'))
    }
  }

  async #send(frame: Buffer, busyMs?: number): Promise<Receipt> {
    const bytes = frame.length
    const receipt = await this.#receipts.send(frame, busyMs)
    if (receipt.kind === 'handled') this.#uplink.frameLimit.passed(bytes)
    return receipt
  }

  #encode(envelope: object): Encoded {
    try {
      const frame = encodeJson(envelope)
      const limitBytes = this.#uplink.frameLimit.bytes(Date.now())
      if (frame.length > limitBytes) return { kind: 'too-large', bytes: frame.length, limitBytes }
      return { kind: 'frame', frame }
    } catch (error) {
      return { kind: 'rejected', reason: 'invalid', message: describeError(error) }
    }
  }

  #refused({ code, message }: ServerError): RequestError {
    return new RequestError(code, 'refused', this.#uplink.redactor.text(message))
  }

  #hasRoom(): boolean {
    return this.#socket.isOpen && !this.#backlogIs(FULL)
  }

  #backlogIs(size: typeof FULL): boolean {
    const { frames, bytes } = this.#receipts.backlog
    return frames >= size.frames || bytes >= size.bytes
  }
}

class RequestError extends Error implements BcnRequestError {
  readonly code: string
  readonly outcome: BcnRequestError['outcome']

  constructor(code: string, outcome: BcnRequestError['outcome'], message: string) {
    super(message)
    this.code = code
    this.outcome = outcome
  }
}

function fault(encoded: Exclude<Encoded, { kind: 'frame' }>): string {
  if (encoded.kind === 'rejected') return encoded.message
  return `the frame has ${encoded.bytes} bytes; at most ${encoded.limitBytes} can be sent`
}
