import { setTimeout as sleep } from 'node:timers/promises'

/** Lets what one sample leaves to do finish before the next begins. It also keeps VK's calls below 20 a second. */
const PAUSE_MS = 30

export interface Rounds {
  /** Taken first, and thrown away. */
  warmUps: number
  samples: number
}

/** Interpolates between the two nearest ranks. */
export function quantile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b)
  const rank = (sorted.length - 1) * share
  const [below = NaN, above = NaN] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]]
  return below + (above - below) * (rank % 1)
}

export const median = (samples: number[]): number => quantile(samples, 0.5)

/** Samples two sides in turn. Each goes first in every other round, so neither always follows the other. */
export async function alternate<Sample>(
  { warmUps, samples }: Rounds,
  ...sides: [() => Promise<Sample>, () => Promise<Sample>]
): Promise<[Sample[], Sample[]]> {
  const taken: [Sample[], Sample[]] = [[], []]
  for (let round = 0; round < warmUps + samples; round++) {
    for (const side of round % 2 === 0 ? ([0, 1] as const) : ([1, 0] as const)) {
      await sleep(PAUSE_MS)
      const sample = await sides[side]()
      if (round >= warmUps) taken[side].push(sample)
    }
  }
  return taken
}

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now()
  await work()
  return performance.now() - startMs
}
