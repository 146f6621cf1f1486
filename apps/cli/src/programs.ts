// Other programs, run to their end.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { stripVTControlCharacters } from 'node:util'

const MAX_COMPLAINT_LENGTH = 600

export type Command = [program: string, ...args: string[]]

export interface RunOptions {
  signal?: AbortSignal
  cwd?: string
  /** Laid over this process's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv
  input?: string
  /** Lets the person see its stderr. */
  isHeard?: boolean
}

export interface Finished {
  isOk: boolean
  stdout: string
  stderr: string
}

/** Rejects only if the program cannot be started, or the signal has aborted. Even then the program has ended. */
export async function run([program, ...args]: Command, options: RunOptions = {}): Promise<Finished> {
  const { signal, cwd, env, input, isHeard } = options
  signal?.throwIfAborted()
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', isHeard ? 'inherit' : 'pipe'],
  })
  const output = { stdout: '', stderr: '' }
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (output.stdout += text))
  child.stderr?.setEncoding('utf8').on('data', (text: string) => (output.stderr += text))
  child.stdin?.on('error', () => {}).end(input)
  const stop = (): void => void child.kill()
  signal?.addEventListener('abort', stop)
  const [code] = (await once(child, 'close').finally(() => signal?.removeEventListener('abort', stop))) as [
    number | null,
  ]
  signal?.throwIfAborted()
  return { isOk: code === 0, ...output }
}

/** Why a program failed. Of a crash only the error's first line is taken: the rest can quote a file with secrets. */
export function complaintOf({ stdout, stderr }: Finished): string {
  const said = stripVTControlCharacters(`${stdout}\n${stderr}`)
  const crash = /^\w*(Error|Exception).*: (.+?)(activate\n.+)?$/m.exec(said)?.[0]
  const complaint = (crash ?? said).replaceAll(/\s+/g, ' ').trim()
  return complaint.length > MAX_COMPLAINT_LENGTH
    ? `… ${complaint.slice(-MAX_COMPLAINT_LENGTH)}`
    : complaint || 'it gave no reason'
}
