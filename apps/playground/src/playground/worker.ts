// Real DSH in a scratch home, which the page can kill and start again.
import { homedir } from 'node:os'
import { Dsh, type Environment, type NodeProcess } from '@workhitch/dsh-testkit'
import pidtree from 'pidtree'
import { scriptExamples } from '../examples.ts'
import type { Counterpart, Network } from '../network.ts'

const LOG_LINES = 40
/** Without a value, each of these also removes the scripted model's. */
const MODEL_VARIABLES = [
  'DEEPSEEK_API_KEY',
  'DEEPSEEK_BASE_URL',
  'DEEPSEEK_SEARCH_BASE_URL',
  'NODE_EXTRA_CA_CERTS',
  'NODE_USE_ENV_PROXY',
  'HTTPS_PROXY',
  'https_proxy',
]

export interface Surroundings {
  /** Reads the user's settings. */
  variable: (name: string) => string | undefined
  /** What the fence would hide from a real worker's runs, and cannot find from a scratch home. */
  secretPaths: string[]
}

export class Worker implements AsyncDisposable {
  readonly isScripted: boolean
  readonly #dsh: Dsh

  private constructor(dsh: Dsh, isScripted: boolean) {
    this.#dsh = dsh
    this.isScripted = isScripted
  }

  static async create(sides: (Network & Counterpart)[], { variable, secretPaths }: Surroundings): Promise<Worker> {
    const isScripted = !variable('DEEPSEEK_API_KEY')
    // The fence looks for key folders under HOME, so a scratch one would leave the user's own readable.
    const env: Environment = { HOME: homedir() }
    for (const side of sides) Object.assign(env, side.env)
    if (!isScripted) for (const name of MODEL_VARIABLES) env[name] = variable(name)
    const rows = [{ id: 'workhitch', config: { fence: { hide: secretPaths } } }, ...sides.flatMap(side => side.rows)]
    const dsh = await Dsh.create({ packages: ['bundle'], env, rows })
    scriptExamples(dsh.model, sides)
    return new Worker(dsh, isScripted)
  }

  get isRunning(): boolean {
    return this.#process?.isRunning ?? false
  }

  /** The end of what its processes have printed. */
  get log(): string {
    return this.#dsh.stderr.trimEnd().split('\n').slice(-LOG_LINES).join('\n')
  }

  /** The link's state as the running process last printed it. */
  link(id: string): string {
    if (!this.isRunning) return 'offline'
    const pattern = new RegExp(`^workhitch: ${id} is (\\w+)`, 'gm')
    return this.#process?.stderr.matchAll(pattern).toArray().at(-1)?.[1] ?? 'starting'
  }

  start(): void {
    if (this.isRunning) return
    // The testkit fails every wait after an exit that nobody has taken note of.
    void this.#process?.exited()
    // A boot that fails shows as a stopped worker, with the cause in its log.
    this.#dsh.start().catch(() => {})
  }

  kill(): Promise<void> {
    return this.#stop('SIGKILL')
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using _dsh = this.#dsh
    await this.#stop('SIGTERM')
  }

  get #process(): NodeProcess | undefined {
    return this.#dsh.processes.at(-1)
  }

  /** Also ends its commands, as a supervisor would. They have process groups of their own, and would outlive a kill. */
  async #stop(signal: NodeJS.Signals): Promise<void> {
    const dsh = this.#process
    if (!dsh?.pid) return
    const commands = dsh.isRunning ? await pidtree(dsh.pid).catch(() => []) : []
    const exit = dsh.isRunning ? dsh.stop(signal) : dsh.exited()
    for (const pid of commands) {
      try {
        process.kill(pid, 'SIGKILL')
      } catch {
        // It has ended already.
      }
    }
    await exit
  }
}
