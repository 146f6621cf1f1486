// The one reconnect loop. A network supplies a connection's life; waiting, retrying and the status are here.
import { type Backoff, backoffDelayMs } from './backoff.ts'
import { describeError } from './describe-error.ts'
import { LinkError } from './link-error.ts'
import type { LinkStatus } from './status.ts'

const DEFAULT_BACKOFF: Backoff = { initialMs: 1000, maxMs: 30_000 }
/** A server that accepts and then drops every connection must still meet a growing wait. */
const STABLE_AFTER_MS = 10_000

export interface Attempt {
  /** Aborted when the link is stopped or told to reconnect, and once the attempt has ended. */
  readonly signal: AbortSignal
  /** Says that the link can carry work. Call it again with a note for trouble that leaves it usable. */
  ready(note?: { cause: string; remedy?: string }): void
}

export interface ReconnectOptions {
  /** One connection's whole life: it settles when the connection is over. A {@link LinkError} steers what follows. */
  connect(attempt: Attempt): Promise<void>
  /** Must not throw. */
  onStatus(status: LinkStatus): void
  /** For trouble that brings no remedy of its own. */
  remedy: string
  backoff?: Backoff
}

export interface KeptLink {
  /** Ends the present wait, which after a fatal error has no other end. Call it when a credential changes. */
  retryNow(): void
  /** Aborts the attempt in progress, for trouble that it cannot see itself. The next one follows as after any fault. */
  reconnect(cause: string): void
  /** Resolves when the attempt in progress has ended. No status is reported after the call. */
  stop(): Promise<void>
}

/** Connects, and reconnects for ever. */
export function keepConnected(options: ReconnectOptions): KeptLink {
  let stopped = false
  let attempt: AbortController | undefined
  /** Set in mid-attempt too, since the attempt may have read the old credential. */
  let retryAsked = false
  let wake: (() => void) | undefined
  let shown: LinkStatus | undefined

  function show(status: LinkStatus): void {
    if (stopped || (shown && isSameNews(shown, status))) return
    shown = status
    options.onStatus(status)
  }

  async function connectOnce(): Promise<{ error: unknown; upMs: number }> {
    const { signal } = (attempt = new AbortController())
    let readyAtMs: number | undefined
    let error: unknown = new LinkError('the connection ended')
    try {
      await options.connect({
        signal,
        ready(note) {
          if (signal.aborted) return
          readyAtMs ??= performance.now()
          show({ state: 'ready', ...note })
        },
      })
    } catch (thrown) {
      error = signal.aborted ? signal.reason : thrown
    }
    attempt.abort()
    return { error, upMs: readyAtMs === undefined ? 0 : performance.now() - readyAtMs }
  }

  async function pause(waitMs: number | undefined): Promise<void> {
    if (stopped || retryAsked) return
    const { promise, resolve } = Promise.withResolvers<void>()
    const timer = waitMs === undefined ? undefined : setTimeout(resolve, waitMs)
    wake = resolve
    await promise
    clearTimeout(timer)
  }

  async function loop(): Promise<void> {
    show({ state: 'connecting' })
    for (let failures = 1; !stopped; failures++) {
      retryAsked = false
      const { error, upMs } = await connectOnce()
      if (upMs >= STABLE_AFTER_MS) failures = 1
      const {
        fatal,
        remedy = options.remedy,
        retryAfterMs = 0,
      }: Partial<LinkError> = error instanceof LinkError ? error : {}
      show({ state: fatal ? 'failed' : 'retrying', cause: describeError(error), remedy })
      // The backoff comes on top, or all who were told the same Retry-After would return together.
      await pause(fatal ? undefined : retryAfterMs + backoffDelayMs(options.backoff ?? DEFAULT_BACKOFF, failures))
    }
  }

  // Deferred, so that no callback runs before the caller holds the link.
  const finished = Promise.resolve().then(loop)
  return {
    retryNow() {
      retryAsked = true
      wake?.()
    },
    reconnect: cause => attempt?.abort(new LinkError(cause)),
    stop() {
      stopped = true
      attempt?.abort()
      wake?.()
      return finished
    },
  }
}

/** One outage shows many causes (closed, refused, timed out). It is news again only when the remedy changes. */
function isSameNews(shown: LinkStatus, next: LinkStatus): boolean {
  if (shown.state !== next.state || shown.remedy !== next.remedy) return false
  return next.state === 'retrying' || shown.cause === next.cause
}
