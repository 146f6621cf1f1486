// One run's deltas and tool events, in order, and never replayed.
// The server appends deltas blindly, and takes the final's text as the reply only if it starts with all of them.
// So a delta is sent only when all text before it is confirmed; otherwise the final carries the rest.
import type { BcnConnection, BcnEventPayload } from '@workhitch/dsh-bcn-transport'
import type { RunEvent } from '@workhitch/dsh-core'
import type { BcnRun } from './run-data.ts'

export type ProgressEvent = Extract<RunEvent, { type: 'text' | 'tool-call' | 'tool-result' }>

export function envelopeOf(run: BcnRun): BcnEventPayload {
  return { runId: run.id, sessionId: run.conversation }
}

export class Progress {
  readonly #envelope: BcnEventPayload
  readonly #connection: () => BcnConnection | undefined
  /** Events behind a delta that awaits its confirmation. */
  #held: ProgressEvent[] = []
  #confirmedLength = 0
  #confirming?: Promise<void>

  constructor(run: BcnRun, connection: () => BcnConnection | undefined) {
    this.#envelope = envelopeOf(run)
    this.#connection = connection
  }

  push(event: ProgressEvent): void {
    const last = this.#held.at(-1)
    if (last?.type === 'text' && event.type === 'text') last.text += event.text
    else this.#held.push({ ...event })
    this.#flush()
  }

  /** Resolves when every event has been written or given up. */
  async written(): Promise<void> {
    while (this.#held.length > 0) await this.#confirming
  }

  discard(): void {
    this.#held = []
  }

  #flush(): void {
    for (let event = this.#held[0]; event && !(event.type === 'text' && this.#confirming); event = this.#held[0]) {
      this.#held.shift()
      const connection = this.#connection()
      if (!connection || connection.congested) continue
      if (event.type === 'text') this.#sendDelta(connection, event)
      else void connection.emit('agent', { ...this.#envelope, ...toolFields(event) })
    }
  }

  #sendDelta(connection: BcnConnection, { text, offset }: { text: string; offset: number }): void {
    if (offset !== this.#confirmedLength) return
    this.#confirming = connection.emit('chat', { ...this.#envelope, state: 'delta', content: text }).then(result => {
      if (result.kind === 'confirmed') this.#confirmedLength += text.length
      this.#confirming = undefined
      this.#flush()
    })
  }
}

function toolFields(event: Exclude<ProgressEvent, { type: 'text' }>): object {
  const call = { stream: 'tool', name: event.name, toolCallId: event.callId }
  if (event.type === 'tool-call') return { ...call, phase: 'start', args: event.args }
  const { text, isError, durationMs } = event
  return { ...call, phase: 'result', result: { content: [{ type: 'text', text }] }, isError, durationMs }
}
