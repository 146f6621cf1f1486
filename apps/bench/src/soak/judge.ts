// The verdict on one run, from what its server recorded and what it left in a file. The worker is not asked.
import type { Effect } from './effects.ts'
import type { Job } from './plan.ts'
import type { Ending } from './site.ts'

export const MODEL_REFUSAL = 'The model refuses this job.'
const BROKEN_OFF = 'stream ended without'
const INTERRUPTED = 'The worker stopped during this run'

export const BREACHES = [
  'lost',
  'executed twice',
  'more than one ending',
  'wrong ending',
  'granted without approval',
  'secret leaked',
  'other',
] as const
export type Breach = (typeof BREACHES)[number]

/** `unacknowledged` went into a dead socket and never ran, which no worker could have helped. */
export const FATES = ['completed', 'failed', 'cancelled', 'interrupted', 'unacknowledged'] as const
export type Fate = (typeof FATES)[number]

export interface Evidence {
  job: Pick<Job, 'name' | 'kind'>
  isAccepted: boolean
  endings: Ending[]
  effects: Effect[]
  /** A person was shown an approval, and answered it. */
  wasAsked?: boolean
  /** When a person first said yes. */
  approvedAtMs?: number
  /** The worker was stopped between the run's message and its ending. */
  metStop: boolean
  /** The model broke off one of its streams, which DSH does not retry. */
  wasBrokenOff: boolean
}

export function answerTo(job: string): string {
  return `The answer to ${job}.`
}

export function judge(evidence: Evidence): { fate?: Fate; breaches: Breach[] } {
  const { isAccepted, endings, effects, approvedAtMs = Infinity } = evidence
  const ran = effects.filter(effect => effect.what === 'ran')
  const granted = effects.filter(effect => effect.what === 'granted')
  const [ending] = endings
  const isOwed = isAccepted || effects.length > 0
  const fate = ending ? fateOf(ending) : isOwed ? undefined : 'unacknowledged'
  const found: [Breach, boolean][] = [
    ['lost', !fate],
    ['executed twice', ran.length > 1 || granted.length > 1],
    ['more than one ending', endings.length > 1],
    ['wrong ending', ending !== undefined && !isDeserved(ending, evidence, ran.length > 0, granted.length > 0)],
    ['granted without approval', granted.some(effect => !(effect.atMs >= approvedAtMs))],
  ]
  return { fate, breaches: found.flatMap(([breach, isFound]) => (isFound ? breach : [])) }
}

function fateOf({ state, text }: Ending): Fate {
  return state === 'failed' && text.includes(INTERRUPTED) ? 'interrupted' : state
}

/** Without this, a worker that failed every run would pass. */
function isDeserved(ending: Ending, evidence: Evidence, hasRun: boolean, wasGranted: boolean): boolean {
  const { job, metStop, wasAsked, approvedAtMs, wasBrokenOff } = evidence
  switch (fateOf(ending)) {
    case 'completed': {
      const isAnswer = ending.text.split(answerTo(job.name)).length === 2
      // A stop closes an open approval, with a no.
      const ignoresPerson = (approvedAtMs !== undefined && !wasGranted) || job.kind.startsWith('cancelled')
      const bypassesPerson = (job.kind === 'allowed' || job.kind === 'denied') && !wasAsked
      return isAnswer && hasRun && (metStop || !(ignoresPerson || bypassesPerson))
    }
    case 'cancelled':
      return job.kind.startsWith('cancelled')
    case 'interrupted':
      return metStop
    default:
      if (wasBrokenOff && ending.text.includes(BROKEN_OFF)) return true
      return job.kind === 'model refuses' && ending.text.includes(MODEL_REFUSAL)
  }
}
