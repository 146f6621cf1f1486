// What a DSH keeps in memory of the conversations that it has held.
import { until } from '@workhitch/dsh-testkit'
import { socket } from '../far-sides/socket.ts'
import type { Figure } from '../figures.ts'
import type { Reading } from '../plugins/gauge.ts'
import { pluginRow, Worker } from '../workers.ts'

const BATCH = 60
const IDLE_WITHIN_MS = 300_000

/** The heap after so many conversations, against that after a tenth of them. The worker needs the `gauge` row. */
export async function heapOver(
  worker: Worker,
  count: number,
  afterBatch?: () => Promise<void>,
): Promise<Omit<Figure, 'measure'> & { liveAgents: number }> {
  await converse(worker, count / 10, afterBatch)
  const early = await gauge(worker)
  await converse(worker, count - count / 10, afterBatch)
  const { heapBytes, liveAgents } = await gauge(worker)
  return { unit: 'MiB', samples: [heapBytes / 2 ** 20], baseline: [early.heapBytes / 2 ** 20], liveAgents }
}

/** DSH's own share, with every agent disposed of. */
export async function bareHeapUnderWeb(count: number): Promise<Figure> {
  const side = await socket()
  const rows = [pluginRow('bare', { port: side.port }), pluginRow('gauge')]
  await using bare = await Worker.start([side], { profile: 'web', rows })
  await side.reset()
  return { ...(await heapOver(bare, count, () => side.reset())), measure: 'The same heaps on bare DSH' }
}

/** Really holds the conversations, dealt out over the networks. */
export async function converse(
  { sides, watch }: Worker,
  count: number,
  afterBatch?: () => Promise<void>,
): Promise<void> {
  for (let held = 0; held < count; held += BATCH) {
    const length = Math.min(BATCH, count - held)
    const inTurn = Array.from({ length }, (_, at) => sides[at % sides.length] ?? sides[0])
    await watch.timeAll(inTurn.map(side => ({ conversation: side.open() })))
    await afterBatch?.()
  }
}

async function gauge({ dsh }: Worker): Promise<Reading> {
  const { pid = NaN, messages } = dsh.process
  const next = messages.length
  process.kill(pid, 'SIGUSR2')
  return until('a reading of the heap', () => messages[next] as Reading | undefined, IDLE_WITHIN_MS)
}
