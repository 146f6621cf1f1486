// One worker with every network, the servers around it, and what its operator can do to it.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Dsh, GENERATIONS, type PatchEntry } from '@workhitch/dsh-testkit'
import { cycled, type NetworkId, NETWORKS } from './plan.ts'
import type { Site } from './site.ts'
import { startAgentRq } from './sites/agentrq.ts'
import { startBcn } from './sites/bcn.ts'
import { startOrgx } from './sites/orgx.ts'
import { startVk } from './sites/vk.ts'

const HOUR_MS = 3_600_000

export interface Period {
  fromMs: number
  toMs: number
}

export class World implements AsyncDisposable {
  readonly dsh: Dsh
  readonly sites: Record<NetworkId, Site>
  /** When the core was stopped or reloaded, which is all that may interrupt a run. */
  readonly stops: Period[] = []
  /** The places in which a secret was found. */
  readonly leaks = new Set<string>()
  readonly badExits: string[] = []
  readonly #resources: AsyncDisposableStack
  /** By row id. */
  readonly #edits = new Map<string, number>()
  #lastOperation = Promise.resolve()

  private constructor(dsh: Dsh, sites: Record<NetworkId, Site>, resources: AsyncDisposableStack) {
    this.dsh = dsh
    this.sites = sites
    this.#resources = resources
  }

  static async start(seed: number): Promise<World> {
    await using resources = new AsyncDisposableStack()
    const sites = {
      bcn: await startBcn(),
      agentrq: await startAgentRq(cycled(GENERATIONS, seed)),
      'orgx-peer': await startOrgx(),
      vk: await startVk(),
    }
    const all = Object.values(sites)
    for (const server of all.flatMap(site => site.servers)) resources.use(server)
    const merged = (part: 'env' | 'credentials'): Record<string, string> =>
      Object.assign({}, ...all.map(site => site[part])) as Record<string, string>
    const options = { packages: ['bundle', 'vk'], env: merged('env'), credentials: merged('credentials') }
    const dsh = resources.use(await Dsh.create(options))
    const world = new World(dsh, sites, new AsyncDisposableStack())
    for (const site of all) await site.prepare?.(dsh)
    await world.applyRows()
    await dsh.start()
    for (const id of NETWORKS) await dsh.waitForLink(id)
    world.#resources.use(resources.move())
    return world
  }

  /** Those that the worker must know, and so mask, at all times. */
  get lastingSecrets(): string[] {
    return [this.dsh.model.apiKey, ...Object.values(this.sites).flatMap(site => site.lastingSecret ?? [])]
  }

  applyRows(): Promise<void> {
    return this.#inTurn(() => this.dsh.setRows(this.#rows()))
  }

  /** Changes a limit that no run comes near, which reloads the row. */
  edit(row: NetworkId | 'workhitch'): Promise<void> {
    const apply = (): Promise<void> => {
      this.#edits.set(row, (this.#edits.get(row) ?? 0) + 1)
      return this.dsh.setRows(this.#rows())
    }
    return row === 'workhitch' ? this.#stopping(apply) : this.#inTurn(apply)
  }

  restart(signal: NodeJS.Signals): Promise<void> {
    return this.#stopping(async () => {
      await this.#stop(signal)
      await this.dsh.start()
    })
  }

  /** Stops DSH for good, and searches all that it has written and sent. */
  async finish(): Promise<void> {
    await this.#stop('SIGTERM')
    for (const { stdout, stderr } of this.dsh.processes) this.search("DSH's output", stdout + stderr)
    for (const id of NETWORKS) this.search(`what ${id} received`, this.sites[id].received())
  }

  search(place: string, text: string): void {
    const secrets = [this.dsh.model.apiKey, ...Object.values(this.sites).flatMap(site => site.secrets())]
    if (secrets.some(secret => text.includes(secret))) this.leaks.add(place)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync()
  }

  async #stop(signal: NodeJS.Signals): Promise<void> {
    const { code, stderr } = await this.dsh.stop(signal)
    // A DSH that is stopping exits with 0 even after a stray rejection.
    const fatal = /^dsh: fatal .*/m.exec(stderr)?.[0]
    if (fatal) this.badExits.push(fatal)
    else if (signal === 'SIGTERM' && code !== 0) this.badExits.push(`DSH exited with ${code}: ${stderr.slice(-500)}`)
    this.#searchJournal()
  }

  /** At every stop, since the write-ahead log holds rows that are gone later. */
  #searchJournal(): void {
    const folder = join(this.dsh.home.path, 'workhitch', 'base')
    const files = readdirSync(folder).filter(name => name.startsWith('journal.'))
    for (const name of files) this.search('the journal', readFileSync(join(folder, name), 'latin1'))
  }

  #rows(): PatchEntry[] {
    const settings = (row: string): object => ({ maxRunMs: HOUR_MS + (this.#edits.get(row) ?? 0) })
    return [
      { id: 'workhitch', config: settings('workhitch') },
      ...NETWORKS.flatMap(id => this.sites[id].rows(settings(id))),
    ]
  }

  #stopping(operation: () => Promise<void>): Promise<void> {
    return this.#inTurn(async () => {
      const period = { fromMs: Date.now(), toMs: Infinity }
      this.stops.push(period)
      await operation()
      period.toMs = Date.now()
    })
  }

  #inTurn(operation: () => Promise<void>): Promise<void> {
    return (this.#lastOperation = this.#lastOperation.then(operation))
  }
}
