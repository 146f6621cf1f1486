// One child process, watched: its output is kept, and an exit that nobody asked for fails every wait.
import { type ChildProcess, spawn } from 'node:child_process'
import { matches, type Pattern, until, type Witness, witnesses } from '../until.ts'

const REPORTED_CHARACTERS = 6000
/** A failed boot prints pages of these around its one useful line. */
const LIBRARY_FRAME = /^\s+at .*(node_modules|node:internal).*\n/gm

export interface Command {
  /** The script that the current Node runs, and its arguments. */
  args: string[]
  cwd: string
  env: Record<string, string | undefined>
  /** The process is meant to end by itself. */
  exits?: boolean
}

export interface Exit {
  code: number | null
  signal: NodeJS.Signals | null
  stdout: string
  stderr: string
}

export class NodeProcess implements Witness, AsyncDisposable {
  stdout = ''
  stderr = ''
  /** What the process sent over its IPC channel. */
  readonly messages: unknown[] = []
  crash: string | undefined
  readonly #child: ChildProcess
  #exit: Exit | undefined
  #mayExit: boolean

  constructor({ args, cwd, env, exits = false }: Command) {
    this.#mayExit = exits
    // A process group of its own, so that disposal reaches whatever it started.
    this.#child = spawn(process.execPath, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] })
    this.#child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text))
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text))
    this.#child.on('message', message => this.messages.push(message))
    this.#child.on('error', error => (this.stderr += `${error.message}\n`))
    this.#child.on('close', (code, signal) => {
      this.#exit = { code, signal, stdout: this.stdout, stderr: this.stderr }
      if (!this.#mayExit) this.crash = `Process ${this.pid} ended unasked (${signal ?? `exit code ${code}`})`
    })
    witnesses.add(this)
  }

  get pid(): number | undefined {
    return this.#child.pid
  }

  get isRunning(): boolean {
    return !this.#exit
  }

  /** The complete lines of stderr so far. */
  get lines(): string[] {
    return this.stderr.split('\n').slice(0, -1)
  }

  /** Resolves with the first line of stderr that matches. To skip what is there already, pass `lines.length`. */
  waitForLine(pattern: Pattern, fromLine = 0): Promise<string> {
    return until(`a line on stderr that matches ${pattern.toString()}`, () =>
      this.lines.slice(fromLine).find(line => matches(line, pattern)),
    )
  }

  /** Resolves with the link's latest line, once that line shows this state. */
  waitForLink(network: string, state = 'ready'): Promise<string> {
    const prefix = `workhitch: ${network} is `
    return until(`${network} to be ${state}`, () => {
      const latest = this.lines.findLast(line => line.startsWith(prefix))
      return latest?.startsWith(prefix + state) && latest
    })
  }

  /** Waits for an exit that the test expects. */
  exited(): Promise<Exit> {
    this.#mayExit = true
    this.crash = undefined
    return until(`process ${this.pid} to exit`, () => this.#exit)
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Exit> {
    this.#throwIfCrashed()
    this.#child.kill(signal)
    return this.exited()
  }

  report(): string {
    const state = this.isRunning ? 'running' : 'ended'
    const tail = this.stderr.replaceAll(LIBRARY_FRAME, '').slice(-REPORTED_CHARACTERS)
    return `stderr of process ${this.pid} (${state}):\n${tail || '(empty)'}`
  }

  async [Symbol.asyncDispose](): Promise<void> {
    witnesses.delete(this)
    this.#mayExit = true
    if (this.isRunning && this.pid) {
      const closed = new Promise(resolve => this.#child.once('close', resolve))
      killGroup(this.pid)
      await closed
    }
    this.#throwIfCrashed()
  }

  #throwIfCrashed(): void {
    if (this.crash) throw new Error(`${this.crash}\n\n${this.report()}`)
  }
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL')
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error
  }
}
