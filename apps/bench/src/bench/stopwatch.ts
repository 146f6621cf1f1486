// Times work from outside DSH. The model and the servers share this process, and so one clock.
import { type ModelRequest, says, type ScriptedModel, type Step, until } from '@workhitch/dsh-testkit'
import type { Conversation } from './far-sides/far-side.ts'

const JOB = /Do job (\d+)\./
const TIMEOUT_MS = 120_000

export interface Job {
  /** Follows the one-line request. */
  padding?: string
  /** The chunks that the model streams. */
  answer?: string[]
  /** Comes before the answer, such as a hold. */
  first?: Step
}

/** The moments of one piece of work, on the clock of `performance.now()`. */
export interface Trip {
  sentAtMs: number
  /** When the first model request arrived. */
  requestedAtMs: number
  lastTokenAtMs: number
  endedAtMs: number
  modelCalls: number
}

export type Order = Job & { conversation: Conversation }

export class Stopwatch {
  /** The model's latest request. */
  latest?: ModelRequest
  readonly #open = new Map<number, { order: Order; trip: Trip }>()
  #sent = 0

  constructor(model: ScriptedModel) {
    model.keepsRequests = false
    const step: Step = request => this.#answer(request)
    model.on(JOB, step, step)
  }

  async time(conversation: Conversation, job: Job = {}): Promise<Trip> {
    const [trip] = await this.timeAll([{ ...job, conversation }])
    return trip as Trip
  }

  /** Sends all at once. Rejects unless each answer arrives whole, so that a failure cannot pass for speed. */
  async timeAll(orders: Order[]): Promise<Trip[]> {
    let wrong: string | undefined
    const trips = orders.map(order => {
      const { conversation, padding = '', answer = ['Done.'] } = order
      const number = ++this.#sent
      const trip = { sentAtMs: performance.now(), requestedAtMs: 0, lastTokenAtMs: 0, endedAtMs: 0, modelCalls: 0 }
      this.#open.set(number, { order: { ...order, answer }, trip })
      conversation.say(`Do job ${number}.${padding}`, received => {
        trip.endedAtMs ||= performance.now()
        const shown = (text: string): string => text.slice(0, conversation.maxAnswerLength)
        if (this.#open.delete(number) && shown(received) !== shown(answer.join(''))) wrong = received
      })
      return trip
    })
    await until(`${trips.length} ending(s)`, () => wrong ?? trips.every(trip => trip.endedAtMs), TIMEOUT_MS)
    if (wrong !== undefined) throw new Error(`The server did not get the model's answer, but: ${wrong.slice(0, 500)}`)
    return trips
  }

  #answer(request: ModelRequest): Step {
    const open = this.#open.get(Number(JOB.exec(request.prompt)?.[1]))
    if (!open) throw new Error('the job has ended already')
    const { order, trip } = open
    this.latest = request
    trip.requestedAtMs ||= request.atMs
    trip.modelCalls++
    const stamp: Step = () => {
      trip.lastTokenAtMs = performance.now()
      return []
    }
    return order.conversation.errand?.(request) ?? [order.first ?? [], says(...(order.answer ?? [])), stamp]
  }
}

export const toRequestMs = (trip: Trip): number => trip.requestedAtMs - trip.sentAtMs
export const toEndingMs = (trip: Trip): number => trip.endedAtMs - trip.lastTokenAtMs
export const wholeMs = (trip: Trip): number => trip.endedAtMs - trip.sentAtMs
