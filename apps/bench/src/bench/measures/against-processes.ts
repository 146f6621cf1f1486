// One long-lived worker, against a `dsh --profile headless` for each task.
import { readFileSync } from 'node:fs'
import { Dsh, hold } from '@workhitch/dsh-testkit'
import type { Conversation } from '../far-sides/far-side.ts'
import { atMostTimes, type Figures } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate } from '../statistics.ts'
import { type Order, Stopwatch, toRequestMs } from '../stopwatch.ts'
import type { Worker } from '../workers.ts'
import { newOrders } from './against-bare.ts'

export async function* processPerTask(product: Worker, { slow, tasksAtOnce }: Size): Figures {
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
    slow,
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

  const [samples, baseline] = await alternate(
    { warmUps: 0, samples: Math.min(slow.samples, 2) },
    () => memoryDuring(product, newOrders(product, tasksAtOnce)),
    () => memoryDuring(oneShots, Array<Order>(tasksAtOnce).fill({ conversation })),
  )
  const measure = `${name}: memory for ${tasksAtOnce} tasks at once, against a process for each`
  yield { measure, unit: 'MiB', samples, baseline, target: atMostTimes(1 / 4) }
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
