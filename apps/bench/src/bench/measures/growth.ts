// A worker with a long past, against one with hardly any. Both serve the same networks, all at once.
import { basename, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '@workhitch/dsh-testkit'
import type { FarSide } from '../far-sides/far-side.ts'
import { atMost, atMostTimes, type Figure, type Figures } from '../figures.ts'
import type { Reading } from '../plugins/gauge.ts'
import type { Size } from '../sizes.ts'
import { alternate, elapsedMs } from '../statistics.ts'
import { toRequestMs } from '../stopwatch.ts'
import { pluginRow, Worker } from '../workers.ts'
import { AS_INSTALLED } from './boot.ts'
import { operating } from './operating.ts'

const FEW = 10
const BATCH = 60
/** The core's default. */
const MAX_LIVE_AGENTS = 32
/** Long enough for the last agents to be released, and their logs written. */
const SETTLE_MS = 1500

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

  await converse(old, many / 10)
  const early = await gauge(old)
  await converse(old, many - many / 10)
  const late = await gauge(old)
  yield {
    measure: `Heap after ${manyText} conversations, against a tenth of them`,
    unit: 'MiB',
    samples: [late.heapBytes / 2 ** 20],
    baseline: [early.heapBytes / 2 ** 20],
    target: atMostTimes(1.15),
  }
  yield { measure: 'Live agents then', unit: 'agents', samples: [late.liveAgents], target: atMost(MAX_LIVE_AGENTS) }

  await Promise.all([old.dsh.stop(), young.dsh.stop()])
  addPastRuns(old, pastRuns - many)
  const bootMs = (worker: Worker) => () => elapsedMs(() => worker.boot()).finally(() => worker.dsh.stop())
  const [samples, baseline] = await alternate(size.slow, bootMs(old), bootMs(young))
  const measure = `Boot to ready with ${manyText} conversations and ${runsText} runs, against none`
  yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(1.2) }
  if (installed.profile === 'web') yield await idleBoot(old, young, size)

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
  const rounds = { warmUps: 0, samples: Math.min(slow.samples, 3) }
  const [samples, baseline] = await alternate(rounds, bootMs(old), bootMs(young))
  return { measure: 'The same boots with no network configured', unit: 'ms', samples, baseline }
}

/** Really holds the conversations, dealt out over the networks. */
async function converse({ sides, watch }: Worker, count: number): Promise<void> {
  for (let held = 0; held < count; held += BATCH) {
    const length = Math.min(BATCH, count - held)
    const inTurn = Array.from({ length }, (_, at) => sides[at % sides.length] ?? sides[0])
    await watch.timeAll(inTurn.map(side => ({ conversation: side.open() })))
  }
}

async function gauge({ dsh }: Worker): Promise<Reading> {
  await sleep(SETTLE_MS)
  const { pid = NaN, messages } = dsh.process
  const next = messages.length
  process.kill(pid, 'SIGUSR2')
  return until('a reading of the heap', () => messages[next] as Reading | undefined)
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
