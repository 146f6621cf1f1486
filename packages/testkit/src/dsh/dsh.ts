// Real DSH in a scratch home, talking to a scripted model. It outlives its processes, so a test can restart it.
import { utimesSync } from 'node:fs'
import { ScriptedModel } from '../model/scripted-model.ts'
import { type Pattern, until } from '../until.ts'
import { DSH_ENTRY, localPackage } from './checkout.ts'
import { type PatchEntry, ScratchHome } from './home.ts'
import { type Exit, NodeProcess } from './process.ts'
import { linkIntoProfile } from './profile.ts'

/** DSH's file watcher drops a change that closely follows another, so an unnoticed edit is announced again. */
const REANNOUNCE_EDIT_MS = 500

export type Environment = Record<string, string | undefined>

export interface DshOptions {
  /** `web` and `headless` get those apps. Any other name, such as the default `base`, gets DSH's base bundle alone. */
  profile?: string
  /** Built packages to link in, by folder name under `packages/` or by absolute path. */
  packages?: string[]
  /** Packed packages to install with `dsh plugin add`, which needs pnpm on the path. */
  tarballs?: string[]
  /** Entries of the profile's patch file. */
  rows?: PatchEntry[]
  /** JavaScript modules to load as plugins, by row id. */
  plugins?: Record<string, string>
  env?: Environment
  credentials?: Record<string, string>
}

/** What differs for one process. */
export interface Launch {
  env?: Environment
  cwd?: string
}

export class Dsh implements AsyncDisposable {
  readonly home: ScratchHome
  readonly model: ScriptedModel
  /** Every process started so far, oldest first. */
  readonly processes: NodeProcess[] = []
  readonly #profile: string
  readonly #env: Environment
  readonly #resources = new AsyncDisposableStack()
  #pluginEntries: PatchEntry[] = []
  #current: NodeProcess | undefined

  private constructor(model: ScriptedModel, { profile = 'base', env = {} }: DshOptions) {
    this.model = this.#resources.use(model)
    this.home = this.#resources.use(new ScratchHome(profile))
    this.#profile = profile
    this.#env = env
  }

  /** Prepares the home and starts no process, as a one-shot `run` needs. */
  static async create(options: DshOptions = {}): Promise<Dsh> {
    const dsh = new Dsh(await ScriptedModel.start(), options)
    return dsh.#disposeOnFailure(() => dsh.#install(options))
  }

  /** Resolves once every row has started. */
  static async start(options: DshOptions = {}): Promise<Dsh> {
    const dsh = await Dsh.create(options)
    return dsh.#disposeOnFailure(() => dsh.start())
  }

  get workspace(): string {
    return this.home.workspace
  }

  /** The process that `start` or `restart` began last. */
  get process(): NodeProcess {
    if (!this.#current) throw new Error('DSH has not been started: call start() first')
    return this.#current
  }

  /** All that every process has printed on stderr. */
  get stderr(): string {
    return this.processes.map(process => process.stderr).join('')
  }

  async start(launch: Launch = {}): Promise<void> {
    this.#current = await this.startAnother(launch)
  }

  /** A further process on the same profile. */
  async startAnother(launch: Launch = {}): Promise<NodeProcess> {
    const appArgs = this.#profile === 'web' ? ['--no-open', '--host', '127.0.0.1', '--port', '0'] : []
    const process = this.#spawn(['--profile', this.#profile, ...appArgs], launch, false)
    await until('DSH to boot', () => process.messages.length > 0)
    return process
  }

  /** Runs `dsh <args>` to its end. */
  run(args: string[], launch: Launch = {}): Promise<Exit> {
    return this.#spawn(args, launch, true).exited()
  }

  stop(signal?: NodeJS.Signals): Promise<Exit> {
    return this.process.stop(signal)
  }

  async restart(signal?: NodeJS.Signals, launch?: Launch): Promise<void> {
    await this.stop(signal)
    await this.start(launch)
  }

  /** Replaces the `rows`. If DSH is running, resolves once it has applied them. */
  async setRows(rows: PatchEntry[]): Promise<void> {
    this.home.writePatch([...this.#pluginEntries, ...rows])
    const { revision, patchPath } = this.home
    const process = this.#current
    if (!process?.isRunning) return
    const announcer = setInterval(() => utimesSync(patchPath, new Date(), new Date()), REANNOUNCE_EDIT_MS)
    await until('DSH to apply the edited patch', () => process.messages.includes(revision)).finally(() =>
      clearInterval(announcer),
    )
  }

  waitForLine(pattern: Pattern, fromLine?: number): Promise<string> {
    return this.process.waitForLine(pattern, fromLine)
  }

  waitForLink(network: string, state?: string): Promise<string> {
    return this.process.waitForLink(network, state)
  }

  /** Ends every process, removes the home, and throws if a process had ended unasked. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync()
  }

  async #install({ packages = [], tarballs = [], plugins = {}, rows = [], credentials }: DshOptions): Promise<void> {
    if (tarballs.length > 0) {
      const { code, stdout, stderr } = await this.run(['plugin', '--profile', this.#profile, 'add', ...tarballs])
      if (code !== 0) throw new Error(`dsh plugin add failed:\n${stdout}${stderr}`)
    }
    linkIntoProfile(this.home.profileDir, packages.map(localPackage))
    this.#pluginEntries = Object.entries(plugins).map(([id, source]) => this.home.writePlugin(id, source))
    if (credentials) this.home.writeCredentials(credentials)
    await this.setRows(rows)
  }

  #spawn(args: string[], launch: Launch, exits: boolean): NodeProcess {
    const env = { ...this.home.env, ...this.model.env, ...this.#env, ...launch.env }
    const process = new NodeProcess({ args: [DSH_ENTRY, ...args], cwd: launch.cwd ?? this.workspace, env, exits })
    this.processes.push(this.#resources.use(process))
    return process
  }

  /** The caller never gets an object to dispose of when its making fails. */
  async #disposeOnFailure(step: () => Promise<void>): Promise<Dsh> {
    try {
      await step()
      return this
    } catch (error) {
      // Disposal would only repeat a crash that the error already reports.
      await this.#resources.disposeAsync().catch(() => {})
      throw error
    }
  }
}
