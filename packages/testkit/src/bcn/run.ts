// One run as the server sees it: what it accepted, the reply that it rebuilds, and how the run ended.
import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { until } from '../until.ts'
import type { BcnBot } from './bot.ts'
import type { BcnConnection } from './connection.ts'
import type { Downlink } from './downlink.ts'
import type { ResponseFrame } from './frames.ts'
import { type BcnEnding, type BcnRunEvent, type BcnToolPayload, chatText, endingOf } from './run-event.ts'

const AbortReply = z.object({ aborted: z.boolean(), aborted_run_ids: z.array(z.string()).default([]) })

/** There is no mailbox: a message for a Bot that is offline fails. */
export function liveConnection(bot: BcnBot): BcnConnection {
  if (!bot.connection) throw new Error(`Bot ${bot.id} is not connected, and BCN keeps no message for later`)
  return bot.connection
}

export class BcnRun {
  readonly id: string
  readonly session: string
  readonly bot: BcnBot
  /** The reply to each `chat.send` of this run. */
  readonly acks: ResponseFrame[] = []
  /** The events that the server accepted. */
  readonly events: BcnRunEvent[] = []
  /** Those, and the ones that it ignored or rejected as late or repeated. */
  readonly offered: BcnRunEvent[] = []
  ending: BcnEnding | undefined
  /** Set it to pass the run's deadline. The Bot is not told. */
  isExpired = false
  readonly #downlink: Downlink
  readonly #firstConnection: BcnConnection
  #closedText = ''
  #openText = ''

  constructor(bot: BcnBot, downlink: Downlink) {
    this.id = downlink.runId
    this.session = downlink.session
    this.bot = bot
    this.#downlink = downlink
    this.#firstConnection = liveConnection(bot)
    this.#deliver(downlink.frameId)
  }

  /** The accepted deltas, joined. */
  get streamed(): string {
    return this.#closedText + this.#openText
  }

  /** What people read: the error, or the answer as the server rebuilds it from the deltas and the final. */
  get reply(): string {
    if (this.ending?.state === 'error') return this.ending.text
    const final = this.ending?.state === 'final' ? this.ending.text : ''
    if (final.startsWith(this.streamed)) return final
    return final.startsWith(this.#openText) ? this.#closedText + final : this.streamed + final
  }

  /** Every different ending that the Bot has sent. The server takes the first, and a repeat of it does no harm. */
  get distinctEndings(): BcnEnding[] {
    const all = [this.ending, ...this.offered.map(endingOf)].filter(ending => ending !== undefined)
    const isSame = (a: BcnEnding, b: BcnEnding): boolean => a.state === b.state && a.text === b.text
    return all.filter((ending, index) => all.findIndex(earlier => isSame(earlier, ending)) === index)
  }

  get tools(): BcnToolPayload[] {
    return this.events.flatMap(({ event, payload }) => (event === 'agent' && payload.stream === 'tool' ? payload : []))
  }

  acknowledged(index = 0): Promise<ResponseFrame> {
    return until(`the reply to chat.send of run ${this.id}`, () => this.acks[index])
  }

  ended(): Promise<BcnEnding> {
    return until(`run ${this.id} to end`, () => this.ending)
  }

  /** Resolves with the first accepted event that passes the test. */
  event(test: (event: BcnRunEvent) => boolean): Promise<BcnRunEvent> {
    return until(`an event of run ${this.id} that passes ${test.toString()}`, () => this.events.find(test))
  }

  /** Sends the same run again. The frame gets a new id, unless that id is all that names the run. */
  resend(): Promise<ResponseFrame> {
    const acknowledged = this.acknowledged(this.acks.length)
    this.#deliver(this.#downlink.params.idempotency_key ? randomUUID() : this.id)
    return acknowledged
  }

  /** Sends `chat.abort`, with `params` laid over the usual ones. Throws if the reply breaks the protocol. */
  async abort(params: object = {}): Promise<ResponseFrame> {
    const connection = liveConnection(this.bot)
    if (this.#downlink.variant === 'queued' && connection !== this.#firstConnection) {
      throw new Error('The abort of a queue-managed run goes only to the socket that received the run')
    }
    const request = { session_key: this.#downlink.params.session_key, run_id: this.id, ...params }
    const isAborted = (reply: ResponseFrame): boolean =>
      reply.ok &&
      isDeepStrictEqual(AbortReply.safeParse(reply.payload).data, { aborted: true, aborted_run_ids: [this.id] })
    const reply = await connection.request('chat.abort', request, received => {
      if (isAborted(received)) this.ending ??= { state: 'aborted', text: '', payload: {} }
    })
    const hadEnded = isDeepStrictEqual(AbortReply.safeParse(reply.payload).data, {
      aborted: false,
      aborted_run_ids: [],
    })
    if (reply.ok && !isAborted(reply) && !hadEnded) throw new Error(`Bad chat.abort reply: ${JSON.stringify(reply)}`)
    return reply
  }

  /** Records an event that has passed every check. */
  accept(accepted: BcnRunEvent): void {
    const { event, payload } = accepted
    this.events.push(accepted)
    this.ending = endingOf(accepted)
    if (event === 'chat' && payload.state === 'delta') this.#openText += payload.deltaText ?? chatText(payload) ?? ''
    if (
      event === 'agent' &&
      (payload.stream === 'thinking' || (payload.stream === 'tool' && payload.phase === 'result'))
    ) {
      this.#closedText += this.#openText
      this.#openText = ''
    }
  }

  #deliver(frameId: string): void {
    liveConnection(this.bot).post('chat.send', this.#downlink.params, frameId, ack => {
      this.acks.push(ack)
      if (!ack.ok) this.ending ??= { state: 'error', text: ack.error?.message ?? '', payload: {} }
    })
  }
}
