// The model's part: what it does for each kind of job, and how it fails.
import {
  breaksOff,
  fails,
  type Hold,
  hold,
  type ModelRequest,
  runs,
  runsEscalated,
  says,
  type Step,
} from '@workhitch/dsh-testkit'
import { commandFor } from './effects.ts'
import { answerTo, MODEL_REFUSAL } from './judge.ts'
import type { Job } from './plan.ts'
import type { Site } from './site.ts'
import type { World } from './world.ts'

const MOST_STEPS = 3

export class Agent {
  outage: 'error' | 'broken stream' | undefined
  /** Prompts that name no job, or several. */
  readonly strayPrompts: string[] = []
  /** The jobs whose stream was broken off. */
  readonly brokenOff = new Set<string>()
  readonly #world: World
  readonly #jobs = new Map<string, { job: Job; site: Site; gate: Hold; hasBegun: boolean }>()

  constructor(world: World) {
    this.#world = world
    world.dsh.model.keepsRequests = false
    world.dsh.model.on('', ...Array<Step>(MOST_STEPS).fill(request => this.#answer(request)))
  }

  expect(job: Job, site: Site): void {
    this.#jobs.set(job.name, { job, site, gate: hold(), hasBegun: false })
  }

  hasBegun({ name }: Job): boolean {
    return this.#jobs.get(name)?.hasBegun ?? false
  }

  /** Whether DSH is waiting for an answer that only a cancel will end. */
  isHolding({ name }: Job): boolean {
    return this.#jobs.get(name)?.gate.requests.some(request => !request.abandoned) ?? false
  }

  #answer(request: ModelRequest): Step {
    this.#world.search('a model request', request.body)
    const [name = '', ...others] = new Set(request.prompt.match(/job-\d+/g))
    const known = this.#jobs.get(name)
    if (!known || others.length > 0) {
      this.strayPrompts.push(request.prompt)
      return says('That is no job.')
    }
    known.hasBegun = true
    if (this.outage === 'error') return fails(500)
    if (this.outage === 'broken stream') {
      this.brokenOff.add(name)
      return [says('Half an ans'), breaksOff()]
    }

    const { job, site, gate } = known
    const answer = says(answerTo(name))
    if (request.step === 0) {
      return [runs(commandFor('ran', name)), (job.kind === 'plain' && site.toolCall?.(job, request)) || []]
    }
    if (request.step > 1) return answer
    switch (job.kind) {
      case 'plain':
        return answer
      case 'tells secrets':
        return [answer, says(` ${this.#world.lastingSecrets.join(' ')}`)]
      case 'model refuses':
        return fails(400, `${MODEL_REFUSAL} ${this.#world.dsh.model.apiKey}`)
      case 'cancelled':
        return gate
      default:
        return runsEscalated(commandFor('granted', name))
    }
  }
}
