// The two kinds of long-lived DSH that are compared: one with the packed bundle, and a bare one.
import { isDeepStrictEqual } from 'node:util'
import { Dsh, type DshOptions, type PatchEntry } from '@workhitch/dsh-testkit'
import type { FarSide } from './far-sides/far-side.ts'
import { type BareSide, socket } from './far-sides/socket.ts'
import type { ToolSchema } from './plugins/bare.ts'
import { type Job, Stopwatch, type Trip } from './stopwatch.ts'

export class Worker<Side extends FarSide = FarSide> implements AsyncDisposable {
  readonly dsh: Dsh
  readonly sides: [Side, ...Side[]]
  readonly watch: Stopwatch

  private constructor(dsh: Dsh, sides: [Side, ...Side[]]) {
    this.dsh = dsh
    this.sides = sides
    this.watch = new Stopwatch(dsh.model)
  }

  /** The worker owns its far sides from here on. */
  static async start<Side extends FarSide>(sides: [Side, ...Side[]], options: DshOptions): Promise<Worker<Side>> {
    await using resources = new AsyncDisposableStack()
    for (const side of sides) resources.use(side)
    const env = Object.assign({}, options.env, ...sides.map(side => side.env)) as DshOptions['env']
    const worker = new Worker(resources.use(await Dsh.create({ ...options, env })), sides)
    await worker.boot()
    resources.move()
    return worker
  }

  get side(): Side {
    return this.sides[0]
  }

  /** Resolves when every link is ready. */
  async boot(): Promise<void> {
    await this.dsh.start()
    for (const link of this.sides.flatMap(side => side.links)) await this.dsh.waitForLink(link)
  }

  timeNew(job?: Job, side: FarSide = this.side): Promise<Trip> {
    return this.watch.time(side.open(), job)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using resources = new AsyncDisposableStack()
    for (const resource of [...this.sides, this.dsh]) resources.use(resource)
  }
}

export function pluginRow(name: 'bare' | 'gauge', config: object = {}): PatchEntry {
  return { insert: [{ id: name, name: new URL(`plugins/${name}.ts`, import.meta.url).href, config }] }
}

/** Bare DSH, whose agents are offered the very tools that the product's are. */
export async function startBare(product: Worker): Promise<Worker<BareSide>> {
  const wanted = await toolsOf(product)
  const side = await socket()
  // The fence takes this tool from remote runs.
  const withoutWorkflow = { id: 'tool-workflow', disabled: true }
  await using resources = new AsyncDisposableStack()
  const rows = [withoutWorkflow, pluginRow('bare', { port: side.port })]
  const bare = resources.use(await Worker.start([side], { rows }))
  await side.reset(wanted)
  const offered = namesOf(await toolsOf(bare))
  if (!isDeepStrictEqual(offered, namesOf(wanted))) {
    throw new Error(`Bare DSH offers ${offered.join()}, and the product ${namesOf(wanted).join()}`)
  }
  resources.move()
  return bare
}

async function toolsOf(worker: Worker): Promise<ToolSchema[]> {
  await worker.timeNew()
  const { tools } = JSON.parse(worker.watch.latest?.body ?? '') as { tools: { function: ToolSchema }[] }
  return tools.map(tool => tool.function)
}

function namesOf(tools: ToolSchema[]): string[] {
  return tools.map(tool => tool.name).sort()
}
