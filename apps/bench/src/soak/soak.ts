// One soak: plays a plan against a worker, lets it settle, and gathers the verdicts.
import { Agent } from './agent.ts'
import { readEffects } from './effects.ts'
import { play } from './faults.ts'
import { type Breach, type Fate, judge } from './judge.ts'
import { People } from './people.ts'
import { type Conversation, type Fault, LINK_FAULTS, type NetworkId, NETWORKS, planFor } from './plan.ts'
import { World } from './world.ts'

/** Three times the worker's slots, so that faults also meet queued runs. */
const CONVERSATIONS_AT_ONCE = 24
const PROGRESS_EVERY_MS = 15_000

export interface SoakOptions {
  seed: number
  runs: number
  /** The soak stops sending and waiting after this long, and fails. */
  limitMs: number
  /** Hears how many runs have been sent, every so often. */
  onProgress?: (sent: number) => void
}

export interface Outcome {
  runs: { network: NetworkId; fate?: Fate; wasGranted: boolean }[]
  faults: Fault[]
  breaches: { breach: Breach; detail: string }[]
  /** What DSH printed. */
  log: string
}

export async function soak({ seed, runs, limitMs, onProgress }: SoakOptions): Promise<Outcome> {
  const over = new AbortController()
  const signal = AbortSignal.any([over.signal, AbortSignal.timeout(limitMs)])
  await using world = await World.start(seed)
  using _stopsPeople = { [Symbol.dispose]: () => over.abort() }
  const agent = new Agent(world)
  const people = new People(world, agent, signal)
  using _progress = setInterval(() => onProgress?.(people.sent.length), PROGRESS_EVERY_MS)
  const faults: Fault[] = []
  const troubles: string[] = []
  const giveUp = (error: unknown): void => {
    troubles.push(String(error))
    over.abort()
  }

  const talking = new Set<Promise<unknown>>()
  /** A link has one fault at a time, and so has the worker. */
  const playing = new Map<string, Promise<void>>()
  for (const step of planFor(seed, runs)) {
    if (signal.aborted) break
    if ('fault' in step) {
      const target = LINK_FAULTS.some(fault => fault === step.fault) ? step.network : 'worker'
      await playing.get(target)
      playing.set(target, play(step, world, agent, people).catch(giveUp))
      faults.push(step)
    } else {
      if (talking.size >= CONVERSATIONS_AT_ONCE) await Promise.race(talking)
      const talk: Promise<unknown> = people
        .converse(step)
        .catch(giveUp)
        .then(() => talking.delete(talk))
      talking.add(talk)
    }
  }
  await Promise.all([...talking, ...playing.values()])

  // Shows that every link has recovered, and gives late repeats the time to arrive.
  await Promise.all(NETWORKS.map((network, index) => people.converse(lastWord(network, runs + index + 1))))
  const leftOver = (): string[] => [
    ...NETWORKS.flatMap(id => world.sites[id].complaints?.().map(complaint => `${id}: ${complaint}`) ?? []),
    ...people.sent.flatMap(({ job }) => (agent.isHolding(job) ? `${job.name} was never stopped` : [])),
  ]
  await people.waitFor(() => people.areServed && leftOver().length === 0)
  troubles.push(...leftOver(), ...agent.strayPrompts.map(prompt => `nobody asked for a run of: ${prompt}`))
  if (people.sent.length < runs + NETWORKS.length) troubles.push(`only ${people.sent.length} runs could be sent`)
  if (signal.aborted && !over.signal.aborted) troubles.push(`the soak did not end within ${limitMs / 1000} s`)

  await world.finish()
  const verdicts = verdictsOn(world, people, agent)
  const breaches = [
    ...verdicts.flatMap(verdict => verdict.breaches),
    ...[...world.leaks].map(detail => ({ breach: 'secret leaked' as const, detail })),
    ...[...troubles, ...world.badExits].map(detail => ({ breach: 'other' as const, detail })),
  ]
  return { runs: verdicts.map(verdict => verdict.run), faults, breaches, log: world.dsh.stderr }
}

function lastWord(network: NetworkId, number: number): Conversation {
  return { network, jobs: [{ name: `job-${number}`, kind: 'plain', isLast: true, isImpatient: true }] }
}

function verdictsOn(
  world: World,
  people: People,
  agent: Agent,
): { run: Outcome['runs'][number]; breaches: Outcome['breaches'] }[] {
  const effectsByJob = Map.groupBy(readEffects(world.dsh.workspace), effect => effect.job)
  return people.sent.map(({ job, network, order, sentAtMs, endedAtMs = Infinity, wasAsked, approvedAtMs }) => {
    const overAtMs = order.endings()[0]?.sentAtMs ?? endedAtMs
    const evidence = {
      job,
      isAccepted: order.receipt() !== 'unacknowledged',
      endings: order.endings(),
      effects: effectsByJob.get(job.name) ?? [],
      wasAsked,
      approvedAtMs,
      wasBrokenOff: agent.brokenOff.has(job.name),
      metStop: world.stops.some(({ fromMs, toMs }) => fromMs <= overAtMs && sentAtMs <= toMs),
    }
    const { fate, breaches } = judge(evidence)
    return {
      run: { network, fate, wasGranted: evidence.effects.some(effect => effect.what === 'granted') },
      breaches: breaches.map(breach => ({ breach, detail: `on ${network}, ${JSON.stringify(evidence)}` })),
    }
  })
}
