// The `workhitchInteractions` service: all that a network or a status panel sees of the bridge.
import type {} from '@deepseek-ai/cordis'
import type { Run } from '@workhitch/dsh-core'
import type { Answer, Closing, Request } from './request.ts'

/** What one request may hold. The bridge asks for the rest in further requests. */
export interface Limits {
  questions?: number
  /** Of one question; at least 2. */
  options?: number
}

/** How one network puts requests before a person. */
export interface Display<Data = unknown> {
  /** The id under which the network is registered with the core. */
  network: string
  limits?: Limits
  /** A plan review that cannot be shown is asked as a question. For the rest, the agent is told at once. */
  canShow(kind: Request['kind'], run: Run<Data>): boolean
  /**
   * Called while the link is ready, and again each time it becomes so. A throw is retried with backoff.
   * It may go on until the signal aborts, to poll for the answer. Never cut a command to fit: return `unshowable`.
   */
  show(request: Request<Data>, attempt: Attempt): Promise<void | Unshowable>
  /** Called for a request that may have been shown, once it is closed and the link is ready. A throw is retried. */
  clear?(request: Request<Data>, closing: Closing, signal: AbortSignal): Promise<void>
}

export interface Attempt {
  /** What became of earlier attempts, for a network on which showing twice makes two cards. */
  earlier: 'none' | 'in-doubt' | 'shown'
  /** Aborts when the request closes or the link stops being ready. */
  signal: AbortSignal
}

/** No retry can show the request, so it closes as `unavailable`. */
export interface Unshowable {
  unshowable: string
}

/** Where an answer came from, as far as the network knows. It must match the request. */
export interface Origin {
  runId?: string
  conversation?: string
}

/**
 * `repeated`: an answer was accepted before, and stands. `closed`: it closed without one.
 * `unknown`: no such request from that origin. `invalid`: it stays open, and the person may try again.
 */
export type Receipt = { status: 'accepted' | 'repeated' | 'closed' | 'unknown' } | { status: 'invalid'; fault: string }

export interface Channel<Data = unknown> {
  /** A channel begins as not ready. Requests wait meanwhile, until their time is up. */
  setReady(isReady: boolean): void
  answer(requestId: string, answer: Answer, origin?: Origin): Receipt
  /** This network's open requests, oldest first. */
  waiting(): Request<Data>[]
  /** Open requests wait a few seconds for the row to attach again, and then close as `unavailable`. */
  detach(): Promise<void>
}

export interface Interactions {
  attach<Data>(display: Display<Data>): Channel<Data>
  /** The open requests of all networks, oldest first. */
  waiting(): Request[]
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    workhitchInteractions: Interactions
  }

  interface Events {
    /** A request has opened or, with `closing`, closed. */
    'workhitch/interaction'(request: Request, closing?: Closing): void
  }
}
