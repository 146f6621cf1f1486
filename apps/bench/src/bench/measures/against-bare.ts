// What Workhitch adds to the time that DSH itself needs.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { BareSide } from '../far-sides/socket.ts'
import { atLeastTimes, atMost, atMostTimes, type Figure, type Figures, orAtMostMsMore } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate } from '../statistics.ts'
import { type Order, toEndingMs, toRequestMs, type Trip } from '../stopwatch.ts'
import type { Worker } from '../workers.ts'

type Bare = Worker<BareSide>

export async function* latency(product: Worker, bare: Bare, size: Size): Figures {
  const { name, hasFollowUps } = product.side
  const compared = (measure: string, [ours, theirs]: [Trip[], Trip[]], of: (trip: Trip) => number): Figure => ({
    measure: `${name}: ${measure}`,
    unit: 'ms',
    samples: ours.map(of),
    baseline: theirs.map(of),
  })
  const target = atMostTimes(1.2)

  // First, while both sides have as few live agents.
  if (hasFollowUps) {
    const ours = await followUpsOf(product, product.side.openLasting?.())
    const warm = await alternate(size.messages, ours, await followUpsOf(bare))
    yield { ...compared('message to model request, warm', warm, toRequestMs), target }
  }
  if (product.side.openLasting) {
    const [ours, theirs] = [await followUpsOf(product), await followUpsOf(bare)]
    const resumed = await alternate(size.messages, ours, () => theirs().finally(() => bare.side.reset()))
    yield { ...compared('message to model request, resumed from disk', resumed, toRequestMs), target }
  }
  const fresh = await alternate(
    size.messages,
    () => product.timeNew(),
    () => timeNewAlone(bare),
  )
  yield { ...compared('message to model request, new conversation', fresh, toRequestMs), target }
  yield { ...compared('last token to the ending', fresh, toEndingMs), target: orAtMostMsMore(target, 3) }
}

export async function* throughput(product: Worker, bare: Bare, { slow, conversationsAtOnce }: Size): Figures {
  const rateOf = async (worker: Worker): Promise<number> => {
    const trips = await worker.watch.timeAll(newOrders(worker, conversationsAtOnce, product.side.directories))
    const tookMs = Math.max(...trips.map(trip => trip.endedAtMs)) - Math.min(...trips.map(trip => trip.sentAtMs))
    return (1000 * trips.length) / tookMs
  }
  const [samples, baseline] = await alternate(
    slow,
    () => rateOf(product),
    () => rateOf(bare).finally(() => bare.side.reset()),
  )
  const measure = `${product.side.name}: runs a second, ${conversationsAtOnce} conversations at once`
  yield { measure, unit: 'a second', samples, baseline, target: atLeastTimes(0.9) }
}

/** DSH looks for a new session's id in the folder of every directory that has held a session. */
export async function* manyDirectories(product: Worker, bare: Bare, { directories: count, slow }: Size): Figures {
  const directories = Array.from({ length: count }, (_, index) => `another-${index}`)
  for (const worker of [product, bare]) await worker.watch.timeAll(newOrders(worker, count, directories))
  await bare.side.reset()
  const [samples, baseline] = await alternate(
    slow,
    () => product.timeNew().then(toRequestMs),
    () => timeNewAlone(bare).then(toRequestMs),
  )
  const measure = `${product.side.name}: message to model request, after work in ${count} more directories`
  yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(1.2) }
}

/** For a network whose server holds the queue. */
export async function* queue(product: Worker, bare: Bare, size: Size): Figures {
  const modelCalls: number[] = []
  const gapMs = async (): Promise<number> => {
    const [first, next] = (await product.watch.timeAll(newOrders(product, 2))) as [Trip, Trip]
    modelCalls.push(first.modelCalls, next.modelCalls)
    return next.requestedAtMs - first.endedAtMs
  }
  const [samples, baseline] = await alternate(size.messages, gapMs, () => timeNewAlone(bare).then(toRequestMs))
  const { name } = product.side
  const measure = `${name}: one task's end to the next one's model request, against a new conversation`
  yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(3) }
  yield {
    measure: `${name}: calls of the scripted model for a one-line task`,
    unit: 'calls',
    samples: modelCalls,
    target: atMost(2),
  }
}

/** New conversations, dealt out over the directories if there are any. */
export function newOrders({ dsh, side }: Worker, count: number, directories = side.directories ?? []): Order[] {
  for (const directory of directories) mkdirSync(join(dsh.workspace, directory), { recursive: true })
  return Array.from({ length: count }, (_, at) => ({ conversation: side.open(directories[at % directories.length]) }))
}

/** Bare DSH is at its best: it has no other live agent, and disposing of this one is not timed. */
function timeNewAlone(bare: Bare): Promise<Trip> {
  return bare.timeNew().finally(() => bare.side.reset())
}

async function followUpsOf({ side, watch }: Worker, conversation = side.open()): Promise<() => Promise<Trip>> {
  await watch.time(conversation)
  return () => watch.time(conversation)
}
