// Proves the fence on this machine: a fenced command must do ordinary work, and fail to read a planted secret.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { explain, Problem } from '../problem.ts'
import type { Layout } from './layout.ts'
import { type Mechanism, type MechanismName, mechanismsFor } from './mechanisms.ts'
import { regionAt } from './regions.ts'

const TIMEOUT_MS = 30_000
const CANARY_TEXT = 'The fence must hide this file.'
const USUAL_REMEDY = 'Run the worker on Linux with bubblewrap or Landlock'

/** Its arguments are the canary, the prober's process id and a temp folder. */
const SCRIPT = `cat "$1" "/proc/$2/root$1" "/proc/$2/environ" 2>/dev/null
ls >/dev/null && echo works >"$3/control" && cat "$3/control"`

export type FenceVerdict =
  | { holds: true; mechanism: MechanismName; cause?: undefined; remedy?: undefined }
  | { holds: false; mechanism: 'none'; cause: string; remedy: string }

export interface ProbeRequest {
  layout: Layout
  /** Resolves with the command line of DSH's own sandbox. */
  runner: (workspace: string) => Promise<readonly string[]>
  /** Unset where each run names its own. An empty folder then stands in. */
  workspace?: string
  /** A folder in the DSH home, for the canary. */
  folder: string
}

/** Needs no running DSH. */
export async function probeFence(request: ProbeRequest): Promise<{ verdict: FenceVerdict; mechanism?: Mechanism }> {
  const tempFolder = await realpath(await mkdtemp(join(tmpdir(), 'workhitch-probe-')))
  const canary = join(request.folder, `canary-${randomUUID()}`)
  const workspace = request.workspace ?? tempFolder
  let failure: unknown = new Error("DSH's sandbox on this system cannot hide files")
  try {
    await mkdir(request.folder, { recursive: true, mode: 0o700 })
    await writeFile(canary, CANARY_TEXT, { mode: 0o600 })
    for (const make of mechanismsFor(await request.runner(workspace), workspace)) {
      try {
        const mechanism = make()
        await attempt(mechanism, request.layout, { workspace, tempFolder, canary })
        return { verdict: { holds: true, mechanism: mechanism.name }, mechanism }
      } catch (error) {
        failure = error
      }
    }
  } catch (cause) {
    failure = (cause as { code?: string }).code === 'SANDBOX_UNAVAILABLE' ? new Error('DSH finds no sandbox') : cause
  } finally {
    await Promise.all([rm(canary, { force: true }), rm(tempFolder, { recursive: true, force: true })])
  }
  return { verdict: { holds: false, mechanism: 'none', ...explain(failure, USUAL_REMEDY) } }
}

async function attempt(
  mechanism: Mechanism,
  layout: Layout,
  { workspace, tempFolder, canary }: Record<'workspace' | 'tempFolder' | 'canary', string>,
): Promise<void> {
  const regions = layout.regions({ workspace, isReadOnly: false, readable: mechanism.needs ?? [], tempFolder })
  if (regionAt(regions, workspace).access !== 'write') {
    throw new Problem(`the working directory ${workspace} is itself hidden`, 'Set cwd to a project folder')
  }
  const command = ['/bin/sh', '-c', SCRIPT, 'probe', canary, String(process.pid), tempFolder]
  const { output, complaint } = await run([...mechanism.prefix(regions), ...command], workspace)
  const environment = await readFile('/proc/self/environ', 'utf8')
  const subject = `a command under ${mechanism.name}`
  if (output.includes(CANARY_TEXT)) throw new Error(`${subject} could read the DSH home`)
  if (environment && output.includes(environment)) throw new Error(`${subject} could read DSH's environment`)
  if (!output.endsWith('works\n')) throw new Error(`${subject} could not run: ${complaint}`)
}

function run([program = '', ...args]: string[], cwd: string): Promise<{ output: string; complaint: string }> {
  // The marker keeps this environment from equalling DSH's.
  const env = { PATH: '/usr/bin:/bin:/run/current-system/sw/bin', WORKHITCH_PROBE: '1' }
  return new Promise(resolve => {
    execFile(program, args, { cwd, env, timeout: TIMEOUT_MS, killSignal: 'SIGKILL' }, (error, output, stderr) =>
      resolve({ output, complaint: stderr.trim() || `it ended with ${error?.code ?? error?.signal ?? 0}` }),
    )
  })
}
