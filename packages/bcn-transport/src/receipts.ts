// The server confirms no event and does not say which frame an error is about. But it handles frames strictly in
// order, so each frame is followed by a `bot.status`: an error before that reply is this frame's, and none is a yes.
import { LinkError, Watchdog } from '@workhitch/dsh-link'
import type { LiveSocket } from '@workhitch/dsh-link/net'
import { type ResponseFrame, type ServerError, UNCORRELATED } from './frames.ts'
import { encodeJson } from './json.ts'

const ID_PREFIX = 'status-'
/** The slowest upload that is still waited for: 8 kB a second. */
const SLOWEST_BYTES_PER_MS = 8
/** More than pongs come to: a long message is arriving ahead of the reply. */
const DOWNLOAD_BYTES = 16 * 1024

export type Receipt = { kind: 'handled'; error: ServerError | undefined } | { kind: 'lost' }

interface Unconfirmed {
  id: string
  bytes: number
  waitMs: number
  error?: ServerError
  settle: (receipt: Receipt) => void
}

export class Receipts {
  readonly #socket: LiveSocket
  readonly #timeoutMs: number
  readonly #load: () => number
  readonly #unconfirmed: Unconfirmed[] = []
  #bytes = 0
  #sent = 0
  #watchdog: Watchdog | undefined

  constructor(socket: LiveSocket, timeoutMs: number, load: () => number) {
    this.#socket = socket
    this.#timeoutMs = timeoutMs
    this.#load = load
  }

  get backlog(): { frames: number; bytes: number } {
    return { frames: this.#unconfirmed.length, bytes: this.#bytes }
  }

  /** With no frame, this is a heartbeat. `busyMs` is how long the frame may keep the server from reading on. */
  send(frame?: Buffer, busyMs = 0): Promise<Receipt> {
    if (!this.#socket.isOpen) return Promise.resolve({ kind: 'lost' })
    const id = `${ID_PREFIX}${++this.#sent}`
    const load = this.#load()
    const params = { status: load > 0 ? 'busy' : 'idle', load }
    if (frame) this.#socket.send(frame)
    this.#socket.send(encodeJson({ type: 'req', id, method: 'bot.status', params }))

    const bytes = frame?.length ?? 0
    const waitMs = Math.ceil(this.#timeoutMs + busyMs + bytes / SLOWEST_BYTES_PER_MS)
    this.#bytes += bytes
    return new Promise(settle => {
      if (this.#unconfirmed.push({ id, bytes, waitMs, settle }) === 1) this.#watchOldest()
    })
  }

  /** False if the frame answers something else. */
  take(response: ResponseFrame): boolean {
    const oldest = this.#unconfirmed[0]
    if (response.id === UNCORRELATED) {
      if (oldest) oldest.error ??= response.error
      return true
    }
    if (!response.id.startsWith(ID_PREFIX)) return false
    if (response.id !== oldest?.id) {
      this.#socket.cut(new LinkError('the server answered heartbeats out of order'))
    } else if (!response.ok && response.error.code === 'not_registered') {
      // It drops events silently in that state, so the reply proves nothing.
      this.#socket.cut(new LinkError('the server no longer counts the Bot as connected'))
    } else {
      this.#unconfirmed.shift()
      this.#bytes -= oldest.bytes
      this.#watchOldest()
      oldest.settle({ kind: 'handled', error: oldest.error })
    }
    return true
  }

  /** Call it when the socket is gone. Returns the size of the largest frame that was lost. */
  end(): number {
    this.#watchdog?.stop()
    const lost = this.#unconfirmed.splice(0)
    this.#bytes = 0
    for (const frame of lost) frame.settle({ kind: 'lost' })
    return Math.max(0, ...lost.map(frame => frame.bytes))
  }

  /** A gateway can answer pings for a server that is deaf. */
  #watchOldest(): void {
    this.#watchdog?.stop()
    const oldest = this.#unconfirmed[0]
    if (!oldest) return
    const receivedBefore = this.#socket.receivedBytes
    this.#watchdog = new Watchdog(oldest.waitMs, () => {
      if (this.#socket.receivedBytes - receivedBefore > DOWNLOAD_BYTES) this.#watchOldest()
      else this.#socket.cut(new LinkError('the server stopped answering heartbeats'))
    })
  }
}
