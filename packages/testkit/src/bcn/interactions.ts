// Approvals, questions and mode switches: the cards that a Bot opens, and a person's answers to them.
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { until } from '../until.ts'
import { DispatchError, parseOrRefuse, type ResponseFrame } from './frames.ts'
import { type BcnRun, liveConnection } from './run.ts'
import type { BcnServer } from './server.ts'

const MAX_PAYLOAD_BYTES = 256 * 1024
const MAX_OPEN_PER_RUN = 32
const UNSUPPORTED = /^(not_found|unknown_method|method_not_found|not_implemented)$/i

const nonBlank = z.string().regex(/\S/)
const isUnique = (values: string[]): boolean => new Set(values).size === values.length

const Decisions = z
  .array(z.looseObject({ decision: nonBlank, label: nonBlank }))
  .min(1)
  .refine(options => isUnique(options.map(option => option.decision)))

const Question = z
  .looseObject({
    questionId: nonBlank,
    question: nonBlank,
    header: z.string().optional(),
    multiSelect: z.boolean().optional(),
    options: z
      .array(z.looseObject({ value: nonBlank, label: nonBlank }))
      .min(1)
      .max(4)
      .refine(options => isUnique(options.map(option => option.value)))
      .optional(),
    allowOther: z.boolean().optional(),
    secret: z.never().optional(),
    isSecret: z.never().optional(),
  })
  .refine(question => question.options ?? question.allowOther === undefined, 'allowOther needs options')

const Requested = z.discriminatedUnion('kind', [
  z.looseObject({ kind: z.literal('exec'), options: Decisions, command: z.string().min(1).optional() }),
  z.looseObject({ kind: z.literal('mode_switch'), options: Decisions }),
  z.looseObject({
    kind: z.literal('ask_user'),
    options: z.never().optional(),
    questions: z
      .array(Question)
      .min(1)
      .max(4)
      .refine(questions => isUnique(questions.map(question => question.questionId))),
  }),
])

/** What a person picks and types for one question. */
export interface BcnAnswer {
  picks?: string[]
  typed?: string
}

export class BcnCard {
  readonly id: string
  readonly run: BcnRun
  /** The first payload stands. */
  readonly payload: z.infer<typeof Requested>
  /** The Bot's `resolved` event. */
  resolution: Record<string, unknown> | undefined
  #isInvalidated = false

  constructor(id: string, run: BcnRun, payload: z.infer<typeof Requested>) {
    this.id = id
    this.run = run
    this.payload = payload
  }

  /** Whether people still see it as waiting. */
  get isOpen(): boolean {
    return !this.resolution && !this.#isInvalidated && !this.run.ending && !this.run.isExpired
  }

  resolved(): Promise<Record<string, unknown>> {
    return until(`interaction ${this.id} to be resolved`, () => this.resolution)
  }

  decide(decision: string): Promise<ResponseFrame> {
    return this.resolve({ decision })
  }

  /** By question id. A question that is left out is skipped. */
  submit(given: Record<string, BcnAnswer>): Promise<ResponseFrame> {
    const questions = this.payload.kind === 'ask_user' ? this.payload.questions : []
    const answers = questions.map(({ questionId, question, header, options, multiSelect }) => {
      const { picks = [], typed } = given[questionId] ?? {}
      const texts = typed ? [typed] : []
      const isOffered = picks.every(pick => options?.some(option => option.value === pick))
      if (!isOffered || (!multiSelect && picks.length + texts.length > 1)) {
        throw new Error(`The server would refuse that answer to "${questionId}"`)
      }
      const values = options ? { values: picks, ...(typed && { customValues: texts }) } : { values: texts }
      return [questionId, { ...values, question, header }] as const
    })
    return this.resolve({ action: 'submit', answers: Object.fromEntries(answers) })
  }

  /** Sends `interaction.resolve` with these fields laid over the usual ones, whatever the card's state. */
  resolve(fields: object): Promise<ResponseFrame> {
    const { id: runId, bot } = this.run
    const usual = { bcsRunId: runId, runId, interactionId: this.id, kind: this.payload.kind }
    const params = { ...usual, idempotencyKey: randomUUID(), ...fields }
    return liveConnection(bot).request('interaction.resolve', params, reply => {
      if (UNSUPPORTED.test(reply.error?.code ?? '')) this.#isInvalidated = true
    })
  }
}

export class BcnInteractions {
  /** Oldest first. A restart of the server loses them. */
  cards: BcnCard[] = []

  constructor(server: BcnServer) {
    server.eventProcessors.add(({ event, payload }, run) => {
      if (event !== 'interaction') return
      const known = this.of(run).find(card => card.id === payload.interactionId)
      if (payload.phase === 'resolved') return close(known, payload)
      if (Buffer.byteLength(JSON.stringify(payload)) > MAX_PAYLOAD_BYTES) throw new DispatchError('Payload too large')
      const requested = parseOrRefuse(Requested, payload, 'invalid V3 run event')
      if (known || this.of(run).filter(card => card.isOpen).length >= MAX_OPEN_PER_RUN) return
      this.cards.push(new BcnCard(payload.interactionId, run, requested))
    })
  }

  of(run: BcnRun): BcnCard[] {
    return this.cards.filter(card => card.run === run)
  }

  /** Resolves with the run's card of that index, once the Bot has opened it. */
  card(run: BcnRun, index = 0): Promise<BcnCard> {
    return until(`interaction ${index} of run ${run.id}`, () => this.of(run)[index])
  }
}

function close(card: BcnCard | undefined, resolution: Record<string, unknown>): void {
  if (!card?.isOpen || card.payload.kind !== resolution.kind) return
  const { payload } = card
  if (payload.kind !== 'ask_user' && !payload.options.some(option => option.decision === resolution.decision)) {
    throw new DispatchError('The decision was not offered')
  }
  card.resolution = resolution
}
