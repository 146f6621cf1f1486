// MCP sessions and their push streams. Nothing is queued for a session without a stream, and nothing is replayed.
import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'

interface Session {
  stream?: ServerResponse
  /** Since when it owes the server a stream or the answer to a ping. */
  silentSinceMs?: number
}

export function openStream(response: ServerResponse, headers: Record<string, string> = {}): ServerResponse {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers }).flushHeaders()
  return response
}

export function frame(message: object): string {
  return `event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`
}

export class Sessions {
  readonly live = new Map<string, Session>()
  /** Every id that was issued and not ended by its client. */
  readonly issued = new Set<string>()
  #lastPingId = 0

  get streams(): ServerResponse[] {
    return [...this.live.values()].flatMap(session => session.stream ?? [])
  }

  open(id: string = randomUUID()): string {
    this.live.set(id, {})
    this.issued.add(id)
    return id
  }

  attach(session: Session, response: ServerResponse): void {
    session.stream = openStream(response).on('close', () => (session.stream = undefined))
    session.silentSinceMs = undefined
  }

  send(id: string, method: string, params: object): boolean {
    const stream = this.live.get(id)?.stream
    stream?.write(frame({ method, params }))
    return stream !== undefined
  }

  /** Evicts the sessions that left an earlier ping unanswered for longer than the grace. */
  ping(graceMs: number): void {
    for (const [id, session] of this.live) {
      session.silentSinceMs ??= performance.now()
      if (performance.now() - session.silentSinceMs > graceMs) this.evict(id)
      else session.stream?.write(frame({ id: ++this.#lastPingId, method: 'ping' }))
    }
  }

  evict(id: string): void {
    this.live.get(id)?.stream?.end()
    this.live.delete(id)
  }
}
