// What a plugin that speaks BCN sees of the transport.
import type { LinkStatus } from '@workhitch/dsh-link'

/** One Bot. The service is named after its row's id, so a second Bot is a second row. */
export interface BcnTransport {
  /** Whether the row or the launch environment asks for a Bot. If not, `open` reports `off` and does nothing. */
  readonly configured: boolean
  /** Registers the Bot if need be, and keeps it connected. Throws while another consumer has it open. */
  open(consumer: BcnConsumer): BcnHandle
}

export interface BcnHandle {
  /**
   * Fetches a URL that the server named, screened like the endpoint, also while the socket is down.
   * `consume` sets the size limit. An error names the host, and nothing else of the URL.
   */
  download<Result>(
    url: string,
    signal: AbortSignal,
    consume: (body: AsyncIterable<Uint8Array> | Uint8Array) => Promise<Result>,
  ): Promise<Result>
  /** Resolves when the socket is closed and no callback will follow. */
  close(): Promise<void>
}

export interface BcnConsumer {
  onStatus(status: LinkStatus): void
  /** Called with each token before it is first used, so that the consumer can mask it. */
  onSecret?(secret: string): void
  /** A new connection comes before the status `ready` and before its first request; `undefined` when it is gone. */
  onConnection?(connection: BcnConnection | undefined): void
  /**
   * Called in order of arrival. `undefined` answers `NOT_FOUND`, and a throw `INTERNAL_ERROR`.
   * A reply that is no promise is written before any other code runs.
   */
  onRequest(request: BcnRequest, connection: BcnConnection): BcnReply | undefined | Promise<BcnReply | undefined>
  /** The load that heartbeats report. Above 0 the Bot shows as busy. */
  load?(): number
}

export interface BcnRequest {
  id: string
  method: string
  params: unknown
}

export type BcnReply =
  | { ok: true; payload: unknown }
  | { ok: false; error: { code: string; message: string; retryable?: boolean } }

/** One socket's life. Once the socket is gone, events are `lost` and requests fail as `not-sent`. */
export interface BcnConnection {
  readonly botUuid: string
  /** The server is not keeping up: leave out progress events. If far more piles up, events are `lost` unsent. */
  readonly congested: boolean
  /** Adds `seq` and `ts`, and writes at once, in call order. Never rejects. */
  emit(event: BcnEventName, payload: BcnEventPayload): Promise<EmitResult>
  /** Resolves with the reply's payload, or rejects with a {@link BcnRequestError}. */
  request(method: string, params: object, options?: BcnRequestOptions): Promise<unknown>
}

export type BcnEventName = 'chat' | 'agent' | 'interaction'

export interface BcnEventPayload {
  runId: string
  sessionId: string
  [field: string]: unknown
}

export type EmitResult =
  | { kind: 'confirmed' }
  | { kind: 'rejected'; reason: RejectionReason; message: string }
  /** Not written. A smaller event may pass. */
  | { kind: 'too-large'; bytes: number; limitBytes: number }
  /** The socket went before the server confirmed it: the event may or may not have arrived. */
  | { kind: 'lost' }

/** Only `other`, a failure inside the server, can pass on a second try. */
export type RejectionReason = 'run-ended' | 'unknown-run' | 'invalid' | 'other'

export interface BcnRequestOptions {
  signal?: AbortSignal
  /** By default the row's `connectionTimeoutMs`. */
  timeoutMs?: number
}

export interface BcnRequestError extends Error {
  /** The server's code, or `BCN_NOT_CONNECTED`, `BCN_TIMEOUT`, `BCN_ABORTED`, `BCN_TOO_LARGE` or `BCN_INVALID`. */
  readonly code: string
  /** `refused` is the server's own no. After `unknown` the server may have acted, so do not just send it again. */
  readonly outcome: 'not-sent' | 'refused' | 'unknown'
}
