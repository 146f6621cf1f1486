// Turns what an agent does in one turn into run events, masked, and keeps what the ending will need.
import type { TurnEvent } from '@workhitch/dsh-host'
import type { RedactingStream, Redactor } from '@workhitch/dsh-link'
import type { RunEvent, ToolCall } from './run.ts'

const STEP_SEPARATOR = '\n\n'

export class Transcript {
  /** All text events so far, concatenated. */
  text = ''
  bytes = 0
  closingOffset = 0
  readonly #redactor: Redactor
  /** Set where text is reported as the model writes it. */
  readonly #live?: RedactingStream
  readonly #openCalls = new Map<string, { call: ToolCall; atMs: number }>()
  #stepHasText = false

  constructor(redactor: Redactor, liveText: boolean) {
    this.#redactor = redactor
    this.#live = liveText ? redactor.stream() : undefined
  }

  toolCall(callId: string): ToolCall | undefined {
    return this.#openCalls.get(callId)?.call
  }

  record(event: TurnEvent): RunEvent | undefined {
    switch (event.type) {
      case 'chunk':
        return this.#live && this.#append(this.#live.push(event.text))
      case 'step-committed': {
        const appended = this.#append(this.#live?.flush() ?? (event.text.trim() && this.#redactor.text(event.text)))
        this.#stepHasText = false
        return appended
      }
      case 'tool-call': {
        const call = { callId: event.callId, name: event.name, args: this.#redactor.json(parsed(event.arguments)) }
        this.#openCalls.set(call.callId, { call, atMs: Date.now() })
        return { type: 'tool-call', ...call }
      }
      case 'tool-result': {
        const open = this.#openCalls.get(event.callId)
        // Compaction logs shortened copies of old results.
        if (!open) return undefined
        this.#openCalls.delete(event.callId)
        const text = this.#redactor.text(event.text)
        return { type: 'tool-result', ...open.call, text, isError: event.isError, durationMs: Date.now() - open.atMs }
      }
      default:
        return undefined
    }
  }

  #append(piece: string): RunEvent | undefined {
    if (!piece) return undefined
    const offset = this.text.length
    const separator = offset > 0 && !this.#stepHasText ? STEP_SEPARATOR : ''
    if (!this.#stepHasText) this.closingOffset = offset + separator.length
    this.#stepHasText = true
    const text = separator + piece
    this.text += text
    this.bytes += Buffer.byteLength(text)
    return { type: 'text', text, offset }
  }
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}
