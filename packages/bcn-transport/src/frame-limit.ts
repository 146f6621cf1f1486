/** Nothing this short is refused for its size. */
const SMALL_FRAME_BYTES = 1024
/** A gateway that closes in mid-upload can lose its own 1009 to the reset, so breaks during long frames count too. */
const LONG_FRAME_BYTES = 64 * 1024
const BREAKS_TO_BLAME = 3
/** A learnt limit is a guess, and gateways get reconfigured. */
const LEARNT_FOR_MS = 3_600_000

/** The largest frame worth sending. It outlives sockets, so that one frame cannot end every socket in turn. */
export class FrameLimit {
  readonly #configuredBytes: number
  #learnt: { bytes: number; untilMs: number } | undefined
  #largestPassed = 0
  #breaks = 0

  constructor(configuredBytes: number) {
    this.#configuredBytes = configuredBytes
  }

  bytes(nowMs: number): number {
    return this.#learnt && nowMs < this.#learnt.untilMs ? this.#learnt.bytes : this.#configuredBytes
  }

  passed(bytes: number): void {
    if (bytes <= this.#largestPassed) return
    this.#largestPassed = bytes
    if (bytes > LONG_FRAME_BYTES) this.#breaks = 0
  }

  /** The peer ended a socket while frames were unconfirmed. If any of them was too long, the largest was. */
  closed(code: number, largestBytes: number, nowMs: number): void {
    const isSuspect = largestBytes > Math.max(LONG_FRAME_BYTES, this.#largestPassed)
    const isBlamed = code === 1009 ? largestBytes > SMALL_FRAME_BYTES : isSuspect && ++this.#breaks >= BREAKS_TO_BLAME
    if (!isBlamed) return
    if (this.#largestPassed >= largestBytes) this.#largestPassed = 0
    this.#breaks = 0
    // Halving finds the real limit in a few sockets.
    const bytes = Math.max(Math.floor(largestBytes / 2), this.#largestPassed, SMALL_FRAME_BYTES)
    this.#learnt = { bytes, untilMs: nowMs + LEARNT_FOR_MS }
  }
}
