// A worker on real DSH together with its network's stand-in: what each case of the contract acts on.
import { isDeepStrictEqual } from 'node:util'
import { DISK_PLUGIN } from '../dsh/disk.ts'
import { Dsh } from '../dsh/dsh.ts'
import type { PatchEntry } from '../dsh/home.ts'
import type { Script } from '../model/scripted-model.ts'
import { type Hold, hold, says, type Step } from '../model/steps.ts'
import { until } from '../until.ts'
import { NEIGHBOUR, NEIGHBOUR_PLUGIN } from './neighbour.ts'
import type { Assignment, ContractNetwork, FarSide, RowSettings, SeenEnding } from './network.ts'

/** A secret under a name that DSH itself hands on to every command. */
export const CANARY_ENVIRONMENT = { DATABASE_URL: 'canary-in-the-environment' }

export interface Setup {
  core?: Record<string, number>
  row?: RowSettings
  more?: PatchEntry[]
  /** The edit touches no row that the link depends on. */
  keepsLink?: boolean
}

/** Assigned work, with the script that answers it. */
export class Job {
  readonly script: Script<string>
  readonly assignment: Assignment

  constructor(script: Script<string>, assignment: Assignment) {
    this.script = script
    this.assignment = assignment
  }

  ended(): Promise<SeenEnding> {
    return until(`the ending of "${this.script.prompt}"`, () => this.assignment.endings()[0])
  }
}

export class World implements AsyncDisposable {
  readonly network: ContractNetwork
  readonly far: FarSide
  readonly dsh: Dsh
  readonly #jobs: Job[] = []
  readonly #holds: Hold[] = []
  #rows: PatchEntry[] = []

  private constructor(network: ContractNetwork, far: FarSide, dsh: Dsh) {
    this.network = network
    this.far = far
    this.dsh = dsh
  }

  /** DSH is not started yet. */
  static async create(network: ContractNetwork): Promise<World> {
    const far = await network.start()
    const { packages, profile } = network
    // The host's loosest default, which no remote run may inherit.
    const env = { DSH_PERMISSION_MODE: 'danger-full-access', ...CANARY_ENVIRONMENT, ...far.env }
    const plugins = { [NEIGHBOUR.id]: NEIGHBOUR_PLUGIN, 'testkit-disk': DISK_PLUGIN }
    const world = new World(
      network,
      far,
      await Dsh.create({ packages, profile, env, plugins, credentials: far.credentials }),
    )
    world.#rows = world.#rowsFor({})
    await world.dsh.setRows(world.#rows)
    return world
  }

  async start(): Promise<void> {
    await this.dsh.start()
    await this.dsh.waitForLink(this.network.id)
  }

  /** Edits the running worker's config, and waits for its link to return. */
  async configure(setup: Setup): Promise<void> {
    const rows = this.#rowsFor(setup)
    if (isDeepStrictEqual(rows, this.#rows)) return
    const edit = (): Promise<void> => this.dsh.setRows((this.#rows = rows))
    await (setup.keepsLink ? edit() : this.reconnecting(edit))
  }

  /** Does something that takes the link down, and waits until it is ready again. */
  async reconnecting(disturb: () => void | Promise<void>): Promise<void> {
    const fromLine = this.dsh.process.lines.length
    await disturb()
    await this.dsh.waitForLine(`workhitch: ${this.network.id} is ready`, fromLine)
    await this.dsh.waitForLink(this.network.id)
  }

  /** A hold that is released when the case ends, however it ends. */
  hold(): Hold {
    const gate = hold()
    this.#holds.push(gate)
    return gate
  }

  assign(...steps: Step[]): Promise<Job> {
    return this.assignWith('', ...steps)
  }

  /** Work that is to have no ending. */
  async assignUnanswered(): Promise<Job> {
    const job = await this.assign()
    this.#jobs.splice(this.#jobs.indexOf(job), 1)
    return job
  }

  /** With more text after the prompt. */
  assignWith(text: string, ...steps: Step[]): Promise<Job> {
    return this.#track(steps, prompt => this.far.assign(`${prompt} ${text}`.trim(), this.dsh))
  }

  /** In the earlier job's conversation, where the network has follow-ups, and otherwise in a new one. */
  assignAfter({ assignment }: Job, ...steps: Step[]): Promise<Job> {
    return this.#track(steps, prompt => assignment.followUp?.(prompt) ?? this.far.assign(prompt, this.dsh))
  }

  /** Has a further job answered. Whatever an earlier message was going to cause has then begun. */
  async answerAnother(after?: Job): Promise<void> {
    const answer = says('Still here.')
    const ending = await (await (after ? this.assignAfter(after, answer) : this.assign(answer))).ended()
    if (ending.state !== 'completed') throw new Error(`The worker no longer answers: ${ending.text}`)
  }

  /** Undoes what a case left behind, also one that failed half-way. Returns the case's jobs. */
  async reset(): Promise<Job[]> {
    for (const gate of this.#holds.splice(0)) gate.release()
    this.far.server.faults.up()
    if (!this.dsh.process.isRunning) await this.start()
    await this.dsh.waitForLink(this.network.id)
    return this.#jobs.splice(0)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using _server = this.far.server
    await this.dsh[Symbol.asyncDispose]()
  }

  #rowsFor({ core = {}, row = {}, more = [] }: Setup): PatchEntry[] {
    return [{ id: 'workhitch', config: core }, ...this.far.rows(row), ...more]
  }

  async #track(steps: Step[], send: (prompt: string) => Promise<Assignment>): Promise<Job> {
    const script = this.dsh.model.script(...steps)
    const job = new Job(script, await send(script.prompt))
    this.#jobs.push(job)
    return job
  }
}
