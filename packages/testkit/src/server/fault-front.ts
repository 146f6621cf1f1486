// A TCP relay in front of a stand-in, which fails the way networks do. It knows no protocol.
import { connect, createServer, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { closeServer, listenOnLoopback, LOOPBACK } from '../loopback.ts'
import { until } from '../until.ts'

export type Direction = 'to-server' | 'to-client'
const BOTH_DIRECTIONS: Direction[] = ['to-server', 'to-client']

/** One client connection and its twin to the server. */
class Relay {
  /** Neither end hears from the other again, not even that it has closed. */
  isHalfOpen = false
  readonly #ends: Record<Direction, [from: Socket, to: Socket]>

  constructor(client: Socket, server: Socket, onClosed: () => void) {
    this.#ends = { 'to-server': [client, server], 'to-client': [server, client] }
    for (const [from, to] of Object.values(this.#ends)) {
      from.on('error', () => this.isHalfOpen || to.destroy())
      from.on('close', () => {
        if (to.destroyed) onClosed()
        else if (!this.isHalfOpen) to.destroySoon()
      })
    }
  }

  /** A direction that does not flow is not read either, so its sender meets real backpressure. */
  setStalled(stalled: Direction[]): void {
    for (const direction of BOTH_DIRECTIONS) {
      const [from, to] = this.#ends[direction]
      from.unpipe(to)
      if (!this.isHalfOpen && !stalled.includes(direction)) from.pipe(to)
    }
  }

  holdsBytes(direction: Direction): boolean {
    return this.#ends[direction][0].readableLength > 0
  }

  destroy(): void {
    for (const socket of this.#ends['to-server']) socket.destroy()
  }
}

export class FaultFront implements AsyncDisposable {
  port = 0
  /** Connections that clients have tried, those refused included. */
  attempts = 0
  readonly #relays = new Set<Relay>()
  readonly #listener = createServer({ allowHalfOpen: true, noDelay: true }, client => this.#accept(client))
  #serverPort = 0
  #isDown = false
  #stalled: Direction[] = []

  async listen(serverPort: number): Promise<void> {
    this.#serverPort = serverPort
    this.port = await listenOnLoopback(this.#listener)
  }

  /** Drops every connection, and the bytes that a stall holds. Resolves when new ones are taken again. */
  async cut(durationMs = 0): Promise<void> {
    this.down()
    if (durationMs > 0) await sleep(durationMs)
    this.up()
  }

  /** Drops every connection and resets new ones until `up`. The port stays ours, so no other test can take it. */
  down(): void {
    this.#isDown = true
    for (const relay of this.#relays) relay.destroy()
  }

  /** Ends `down` and `stall`. Stalled bytes go on their way. */
  up(): void {
    this.#isDown = false
    this.#setStalled([])
  }

  /** Holds bytes, of new connections too, until `up` delivers them or `cut` loses them. */
  stall(direction?: Direction): void {
    this.#setStalled(direction ? [direction] : BOTH_DIRECTIONS)
  }

  /** Resolves once a stall holds something. */
  async holding(direction: Direction): Promise<void> {
    await until(`stalled bytes ${direction}`, () => [...this.#relays].some(relay => relay.holdsBytes(direction)))
  }

  /** Today's connections go silent for good, and neither end is told. New ones work. */
  halfOpen(): void {
    for (const relay of this.#relays) relay.isHalfOpen = true
    this.#setStalled(this.#stalled)
  }

  /** The server notices at last. */
  closeHalfOpen(): void {
    for (const relay of this.#relays) if (relay.isHalfOpen) relay.destroy()
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.down()
    await closeServer(this.#listener)
  }

  #accept(client: Socket): void {
    this.attempts++
    if (this.#isDown) return void client.on('error', () => {}).resetAndDestroy()
    const server = connect({ port: this.#serverPort, host: LOOPBACK, allowHalfOpen: true, noDelay: true })
    const relay: Relay = new Relay(client, server, () => this.#relays.delete(relay))
    this.#relays.add(relay)
    relay.setStalled(this.#stalled)
  }

  #setStalled(stalled: Direction[]): void {
    this.#stalled = stalled
    for (const relay of this.#relays) relay.setStalled(stalled)
  }
}
