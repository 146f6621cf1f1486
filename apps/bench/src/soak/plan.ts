// What a seed stands for: the conversations and the faults, in one order. Faults are placed by the work sent and not by
// the clock, so a slow machine meets as many as a fast one.
import { hash } from 'node:crypto'

export const NETWORKS = ['bcn', 'agentrq', 'orgx-peer', 'vk'] as const
export type NetworkId = (typeof NETWORKS)[number]

export const LINK_FAULTS = ['cut', 'half-open', 'stall', 'server restart', 'duplicates', 'token expiry'] as const
export const WORKER_FAULTS = ['network edit', 'core edit', 'model outage', 'SIGTERM', 'SIGKILL'] as const

/** A round has each link fault on two networks, and each worker fault once. */
const RUNS_PER_ROUND = 250
const LONGEST_CONVERSATION = 3
const LONGEST_FAULT_MS = 2000

/** Each kind of job, as often as it is drawn. */
const KINDS = [
  ...Array<'plain'>(11).fill('plain'),
  ...(['allowed', 'allowed', 'allowed', 'denied', 'denied', 'model refuses', 'tells secrets'] as const),
  ...(['cancelled', 'cancelled while asking'] as const),
]
export type JobKind = (typeof KINDS)[number]

export interface Job {
  /** In its message, in its answer, and in the line that it leaves in a file. */
  name: string
  kind: JobKind
  isLast: boolean
  /** Its sender repeats a message that got no acknowledgement, and cancels without waiting for the run to begin. */
  isImpatient: boolean
}

export interface Conversation {
  network: NetworkId
  jobs: Job[]
}

export interface Fault {
  fault: (typeof LINK_FAULTS | typeof WORKER_FAULTS)[number]
  network: NetworkId
  durationMs: number
  /** Picks among the forms of a fault, such as the direction of a stall. */
  variant: number
}

/** Returns a whole number below the given one. */
type Draw = (below: number) => number

export function planFor(seed: number, runs: number): (Conversation | Fault)[] {
  let drawn = 0
  const draw: Draw = below => hash('sha256', `${seed} ${drawn++}`, 'buffer').readUInt32BE() % below
  const plan: (Conversation | Fault)[] = conversationsOf(draw, runs)
  for (const fault of faultsOf(draw, Math.ceil(runs / RUNS_PER_ROUND))) plan.splice(1 + draw(plan.length), 0, fault)
  return plan
}

function conversationsOf(draw: Draw, runs: number): Conversation[] {
  const conversations: Conversation[] = []
  for (let sent = 0, turn = 0; sent < runs; turn++) {
    const network = cycled(NETWORKS, turn)
    const jobs: Job[] = []
    // OrgX has no follow-ups.
    const length = network === 'orgx-peer' ? 1 : 1 + draw(LONGEST_CONVERSATION)
    while (!jobs.at(-1)?.isLast) {
      const kind = cycled(KINDS, draw(KINDS.length))
      // AgentRQ cancels a whole task, and a secret that the model has told would be in its next request.
      const endsIt = kind.startsWith('cancelled') || kind === 'tells secrets'
      const isLast = ++sent === runs || endsIt || jobs.length + 1 === length
      jobs.push({ name: `job-${sent}`, kind, isLast, isImpatient: draw(2) === 0 })
    }
    conversations.push({ network, jobs })
  }
  return conversations
}

function faultsOf(draw: Draw, rounds: number): Fault[] {
  const first = draw(NETWORKS.length)
  const on = (fault: Fault['fault'], turn: number): Fault => ({
    fault,
    network: cycled(NETWORKS, first + turn),
    durationMs: draw(LONGEST_FAULT_MS),
    variant: draw(6),
  })
  return Array.from({ length: rounds }, (_, round) => [
    ...LINK_FAULTS.flatMap((fault, index) => [on(fault, round + index), on(fault, round + index + 2)]),
    ...WORKER_FAULTS.map(fault => on(fault, round)),
  ]).flat()
}

export function cycled<Item>(items: readonly Item[], index: number): Item {
  return items[index % items.length] as Item
}
