// All that the page shows and can do: the stand-ins, the threads on them, and the worker between them.
import * as z from 'zod'
import { type Counterpart, type Network, openCards, type Thread } from '../network.ts'
import { type Surroundings, Worker } from './worker.ts'

const network = z.string()
const inThread = { network, thread: z.int() }
const onCard = { ...inThread, card: z.string() }
const text = z.string().trim().min(1, 'Write something first.')
const Answer = z.object({ picks: z.array(z.string()), typed: z.string().trim() })

export const Action = z.discriminatedUnion('do', [
  z.object({ do: z.enum(['kill-worker', 'start-worker']) }),
  z.object({ do: z.enum(['cut-link', 'restore-link']), network }),
  z.object({ do: z.literal('send'), network, text }),
  z.object({ do: z.literal('follow-up'), ...inThread, text }),
  z.object({ do: z.literal('cancel'), ...inThread }),
  z.object({ do: z.literal('decide'), ...onCard, allow: z.boolean() }),
  z.object({ do: z.literal('answer'), ...onCard, answers: z.array(Answer) }),
])
type Action = z.infer<typeof Action>

type Side = Network & Counterpart & { threads: Thread[]; isCut: boolean }

export class Stage implements AsyncDisposable {
  readonly worker: Worker
  readonly #sides: Side[]
  readonly #resources: AsyncDisposableStack

  private constructor(sides: Side[], worker: Worker, resources: AsyncDisposableStack) {
    this.#sides = sides
    this.worker = worker
    this.#resources = resources
  }

  static async create(networks: Network[], surroundings: Surroundings): Promise<Stage> {
    await using resources = new AsyncDisposableStack()
    const sides: Side[] = []
    for (const described of networks) {
      sides.push({ ...described, ...resources.use(await described.start()), threads: [], isCut: false })
    }
    const worker = resources.use(await Worker.create(sides, surroundings))
    return new Stage(sides, worker, resources.move())
  }

  /** What the page draws. It goes as JSON, which leaves out the cards' functions. */
  view(): object {
    const { isScripted, isRunning, log } = this.worker
    const networks = this.#sides.map(({ id, title, note, examples, isCut, threads }) => ({
      id,
      title,
      note,
      isCut,
      link: this.worker.link(id),
      examples: examples.map(({ label, prompt }) => ({ label, prompt })),
      threads: threads.map(thread => ({ ...thread.read(), takesFollowUps: 'followUp' in thread })),
    }))
    return { worker: { isScripted, isRunning, log }, networks }
  }

  /** Throws what the person should be told. */
  async perform(action: Action): Promise<void> {
    if (!('network' in action)) return action.do === 'kill-worker' ? this.worker.kill() : this.worker.start()
    const side = this.#sides.find(({ id }) => id === action.network)
    if (!side) throw new Error('There is no such network.')
    if ('thread' in action) return performIn(side.threads[action.thread], action)
    if (action.do === 'send') return void side.threads.push(await side.send(action.text))
    side.isCut = action.do === 'cut-link'
    return side.isCut ? side.faults.down() : side.faults.up()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync()
  }
}

async function performIn(thread: Thread | undefined, action: Extract<Action, { thread: number }>): Promise<void> {
  if (!thread) throw new Error('There is no such thread.')
  if (action.do === 'cancel') return thread.cancel()
  if (action.do === 'follow-up') {
    if (!thread.followUp) throw new Error('This network has no replies. Send new work.')
    return thread.followUp(action.text)
  }
  const card = openCards(thread).find(({ id }) => id === action.card)
  if (card?.kind === 'approval' && action.do === 'decide') await card.decide(action.allow)
  else if (card?.kind === 'questions' && action.do === 'answer') await card.answer(action.answers)
  else throw new Error('That request is no longer open.')
}
