// The life of the push stream. Any fault of the link ends it, so that link's one loop does all waiting and retrying.
import { type Attempt, describeError, keepConnected, type KeptLink, type LinkStatus } from '@workhitch/dsh-link'
import { type McpClient, McpError } from '@workhitch/dsh-mcp-bridge'
import { CHECK_THE_SERVER, withRemedy } from './server.ts'
import type { Settings } from './settings.ts'

const PASSING_TROUBLE = 'the worker tries again by itself; if this stays, check the workspace on the server'

export interface StreamHandlers {
  onStatus(status: LinkStatus): void
  /** The link is ready once this has resolved. */
  onOpen(): Promise<void>
  onNotification(method: string, params: unknown): void
  onPing(): void
}

export class Connection {
  isReady = false
  readonly #client: McpClient
  readonly #settings: Settings
  readonly #handlers: StreamHandlers
  readonly #link: KeptLink
  #stream: { attempt: Attempt; broken: AbortController } | undefined

  constructor(client: McpClient, settings: Settings, handlers: StreamHandlers) {
    this.#client = client
    this.#settings = settings
    this.#handlers = handlers
    this.#link = keepConnected({
      connect: attempt => this.#hold(attempt).catch((error: unknown) => Promise.reject(withRemedy(error))),
      onStatus: status => {
        this.isReady = status.state === 'ready'
        handlers.onStatus(status)
      },
      remedy: CHECK_THE_SERVER,
      backoff: { initialMs: settings.reconnect.initialDelayMs, maxMs: settings.reconnect.maxDelayMs },
    })
  }

  get isOpen(): boolean {
    return this.#stream?.broken.signal.aborted === false
  }

  /** Trouble that is not the link's shows as a note on its state, until this is called with nothing. */
  report(error?: unknown): void {
    if (error instanceof McpError) this.#stream?.broken.abort(error)
    else if (!this.isReady) return
    else this.#stream?.attempt.ready(error ? { cause: describeError(error), remedy: PASSING_TROUBLE } : undefined)
  }

  stop(): Promise<void> {
    this.isReady = false
    return this.#link.stop()
  }

  async #hold(attempt: Attempt): Promise<void> {
    const broken = new AbortController()
    // Always a new session: the server may still count the old stream as attached, and refuse a second.
    await this.#client.connect()
    try {
      await this.#client.listen({
        ...this.#handlers,
        signal: AbortSignal.any([attempt.signal, broken.signal]),
        silenceMs: this.#settings.silenceTimeoutMs,
        onOpen: () => {
          this.#stream = { attempt, broken }
          this.#handlers.onOpen().then(
            () => broken.signal.aborted || attempt.ready(),
            (error: unknown) => broken.abort(error),
          )
        },
      })
    } finally {
      broken.abort()
    }
  }
}
