// One long-lived worker, against a `dsh --profile headless` for each task.
import { readFileSync } from 'node:fs'
import { Dsh, hold } from '@workhitch/dsh-testkit'
import type { Conversation } from '../far-sides/far-side.ts'
import { atMostTimes, type Figure, type Figures } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate } from '../statistics.ts'
import { type Order, Stopwatch, toRequestMs } from '../stopwatch.ts'
import type { Worker } from '../workers.ts'
import { newOrders } from './against-bare.ts'

/** Call it just after both workers have been busy. `unusedMib` is the product's reading from before that. */
export async function* processPerTask(product: Worker, bare: Worker, unusedMib: number, size: Size): Figures {
  // First, since V8 gives memory back after some idle seconds.
  const [busyMib, bareMib] = [await memoryOf(product, size), await memoryOf(bare, size)]
  await using dsh = await Dsh.create({ profile: 'headless' })
  const oneShots = { dsh, watch: new Stopwatch(dsh.model) }
  const conversation: Conversation = {
    say: (text, onEnding) =>
      void dsh.run(['--profile', 'headless', text]).then(
        ({ code, stdout, stderr }) => onEnding(code === 0 ? stdout.trim() : stderr),
        (error: unknown) => onEnding(String(error)),
      ),
  }
  const { name } = product.side

  const [ours, theirs] = await alternate(
    size.slow,
    () => product.timeNew(),
    () => oneShots.watch.time(conversation),
  )
  yield {
    measure: `${name}: dispatch to model request, against a process for each task`,
    unit: 'ms',
    samples: ours.map(toRequestMs),
    baseline: theirs.map(toRequestMs),
    target: atMostTimes(1 / 20),
  }

  const baseline = [await memoryDuring(oneShots, Array<Order>(size.tasksAtOnce).fill({ conversation }))]
  const memory = (measure: string, mib: number): Figure => ({ measure, unit: 'MiB', samples: [mib], baseline })
  const [measure, target] = [`${name}: memory for ${size.tasksAtOnce} tasks at once`, atMostTimes(1 / 4)]
  yield { ...memory(`${measure}, against a process for each`, unusedMib), target }
  yield { ...memory(`${measure}, just after a busy spell`, busyMib), target }
  yield memory('The same on bare DSH, just after a busy spell', bareMib)
}

export function memoryOf(worker: Worker, { tasksAtOnce }: Size): Promise<number> {
  return memoryDuring(worker, newOrders(worker, tasksAtOnce))
}

/** Read while every task waits for the model. */
async function memoryDuring({ dsh, watch }: Pick<Worker, 'dsh' | 'watch'>, orders: Order[]): Promise<number> {
  const gate = hold()
  const trips: Promise<unknown>[] = []
  // One by one, since a process that boots beside seven others on the same profile can fail.
  for (const { conversation } of orders) {
    trips.push(watch.time(conversation, { first: gate }))
    await Promise.race([gate.reached(trips.length), ...trips])
  }
  const mib = dsh.processes.reduce((sum, { isRunning, pid }) => sum + (isRunning ? privateMib(pid) : 0), 0)
  gate.release()
  await Promise.all(trips)
  return mib
}

/** The whole resident set would count Node's own binary once for every process. */
function privateMib(pid: number | undefined): number {
  return Number(/^RssAnon:\s+(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
}
