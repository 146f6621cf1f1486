// One run's deltas and tool events, in order, and never replayed.
// The server appends deltas blindly, and takes the final's text as the reply only if it starts with all of them.
// So a delta is sent only when all text before it is confirmed; otherwise the final carries the rest.
import type { BcnConnection, BcnEventPayload } from '@workhitch/dsh-bcn-transport'
import type { RunEvent, ToolCall } from '@workhitch/dsh-core'
import type { BcnRun } from './run-data.ts'
import { SilenceGate, type TextEvent } from './silence.ts'

type ToolEvent = Extract<RunEvent, { type: 'tool-call' | 'tool-result' }>
type ProgressEvent = ToolEvent | TextEvent

export function envelopeOf(run: BcnRun): BcnEventPayload {
  return { runId: run.id, sessionId: run.conversation }
}

export class Progress {
  readonly #envelope: BcnEventPayload
  readonly #connection: () => BcnConnection | undefined
  readonly #gate = new SilenceGate()
  /** The latest tool call whose start was written, and the socket that it went to. */
  #announced?: { callId: string; connection: BcnConnection }
  /** Events behind a delta that awaits its confirmation. */
  #held: ProgressEvent[] = []
  #confirmedLength = 0
  #confirming?: Promise<void>

  constructor(run: BcnRun, connection: () => BcnConnection | undefined) {
    this.#envelope = envelopeOf(run)
    this.#connection = connection
  }

  push(event: ProgressEvent): void {
    const passed = event.type === 'text' ? this.#gate.pass(event) : event
    if (!passed) return
    const last = this.#held.at(-1)
    if (last?.type === 'text' && passed.type === 'text') last.text += passed.text
    else this.#held.push({ ...passed })
    this.#flush()
  }

  /** Sees to it that the call's start is on this socket, also where it was left out or went to an earlier one. */
  async announce(call: ToolCall, connection: BcnConnection): Promise<void> {
    await this.written()
    if (this.#announced?.callId === call.callId && this.#announced.connection === connection) return
    this.#sendToolEvent(connection, { type: 'tool-call', ...call })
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
      else this.#sendToolEvent(connection, event)
    }
  }

  #sendToolEvent(connection: BcnConnection, event: ToolEvent): void {
    if (event.type === 'tool-call') this.#announced = { callId: event.callId, connection }
    void connection.emit('agent', { ...this.#envelope, ...toolFields(event) })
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

function toolFields(event: ToolEvent): object {
  const call = { stream: 'tool', name: event.name, toolCallId: event.callId }
  if (event.type === 'tool-call') return { ...call, phase: 'start', args: event.args }
  const { text, isError, durationMs } = event
  return { ...call, phase: 'result', result: { content: [{ type: 'text', text }] }, isError, durationMs }
}
