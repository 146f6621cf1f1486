// A worker with a long past, against one with hardly any. Both serve the same networks, all at once.
import { basename, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import type { FarSide } from '../far-sides/far-side.ts'
import { atMost, atMostTimes, type Figure, type Figures } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate, elapsedMs, type Rounds } from '../statistics.ts'
import { toRequestMs } from '../stopwatch.ts'
import { pluginRow, Worker } from '../workers.ts'
import { AS_INSTALLED } from './boot.ts'
import { bareHeapUnderWeb, converse, heapOver } from './heap.ts'
import { operating } from './operating.ts'

const FEW = 10
/** The core's default. */
const MAX_LIVE_AGENTS = 32

export interface Installation {
  profile: 'base' | 'web'
  tarballs: string[]
  startSides(this: void): Promise<[FarSide, ...FarSide[]]>
}

export async function* growth({ startSides, ...installed }: Installation, size: Size): Figures {
  const { storedConversations: many, pastRuns } = size
  const [manyText, runsText] = [many, pastRuns].map(count => count.toLocaleString('en'))
  const start = async (): Promise<Worker> =>
    Worker.start(await startSides(), { ...installed, env: AS_INSTALLED, rows: [pluginRow('gauge')] })
  await using old = await start()
  await using young = await start()

  const { liveAgents, ...heap } = await heapOver(old, many)
  yield { ...heap, measure: `Heap after ${manyText} conversations, against a tenth of them`, target: atMostTimes(1.15) }
  yield { measure: 'Live agents then', unit: 'agents', samples: [liveAgents], target: atMost(MAX_LIVE_AGENTS) }
  if (installed.profile === 'web') yield await bareHeapUnderWeb(many)

  await Promise.all([old.dsh.stop(), young.dsh.stop()])
  addPastRuns(old, pastRuns - many)
  const bootMs = (worker: Worker) => () => elapsedMs(() => worker.boot()).finally(() => worker.dsh.stop())
  const [samples, baseline] = await alternate(size.slow, bootMs(old), bootMs(young))
  const measure = `Boot to ready with ${manyText} conversations and ${runsText} runs, against none`
  yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(1.2) }
  if (installed.profile === 'web') yield await idleBoot(old, young, size)
  else yield await firstMessage(old, young, size)

  for (const worker of [old, young]) {
    await worker.boot()
    await converse(worker, FEW)
  }
  for (const [index, { name }] of old.sides.entries()) {
    const timeOf = (worker: Worker) => () => worker.timeNew({}, worker.sides[index]).then(toRequestMs)
    const [samples, baseline] = await alternate(size.messages, timeOf(old), timeOf(young))
    const measure = `${name}: new conversation with ${manyText} stored, against ${FEW}`
    yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(1.2) }
  }
  yield* operating(installed.profile, [old.dsh, young.dsh], size)
}

/** DSH's own share: with no network the journal stays closed, but the Web UI still reads every session's header. */
async function idleBoot(old: Worker, young: Worker, { slow }: Size): Promise<Figure> {
  const env = Object.fromEntries(old.sides.flatMap(side => Object.keys(side.env).map(name => [name, undefined])))
  const bootMs =
    ({ dsh }: Worker) =>
    () =>
      elapsedMs(() => dsh.start({ env })).finally(() => dsh.stop())
  const [samples, baseline] = await alternate(fewOf(slow), bootMs(old), bootMs(young))
  return { measure: 'The same boots with no network configured', unit: 'ms', samples, baseline }
}

/** DSH looks into every stored session's folder before its first write. */
async function firstMessage(old: Worker, young: Worker, { slow }: Size): Promise<Figure> {
  const firstMs = (worker: Worker) => async () => {
    await worker.boot()
    const trip = await worker.timeNew()
    await worker.dsh.stop()
    return toRequestMs(trip)
  }
  const [samples, baseline] = await alternate(fewOf(slow), firstMs(old), firstMs(young))
  return { measure: 'The first message after those boots, to its model request', unit: 'ms', samples, baseline }
}

function fewOf({ samples }: Rounds): Rounds {
  return { warmUps: 0, samples: Math.min(samples, 3) }
}

/** Copies the real runs under new ids, as if each conversation had gone on. */
function addPastRuns({ dsh }: Worker, count: number): void {
  using journal = new DatabaseSync(join(dsh.home.path, 'workhitch', basename(dsh.home.profileDir), 'journal.db'))
  const columns = journal
    .prepare("SELECT group_concat(name) AS names FROM pragma_table_info('runs') WHERE name NOT IN ('seq', 'id')")
    .get()?.names as string
  journal
    .prepare(
      `WITH RECURSIVE copies (copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM copies LIMIT ?1)
       INSERT INTO runs (id, ${columns})
       SELECT id || '-' || copy, ${columns} FROM copies CROSS JOIN runs ON seq = 1 + copy % (SELECT count(*) FROM runs)`,
    )
    .run(count)
}
