// A scratch DSH home with one profile, a workspace beside it, and an environment that reaches nothing else.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parse, stringify } from 'yaml'
import { REPOSITORY_ROOT } from './checkout.ts'

const LOCK_PATIENCE_MS = 1000
const PROBE_URL = pathToFileURL(createRequire(import.meta.url).resolve('@workhitch/dsh-testkit/probe')).href

/** An entry of a patch file: `{ id, config }`, `{ id, disabled }` or `{ insert: [...] }`. */
export type PatchEntry = Record<string, unknown>

export class ScratchHome implements AsyncDisposable {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'workhitch-')))
  /** `DSH_HOME`. */
  readonly path = join(this.root, 'dsh')
  /** `HOME`. */
  readonly userHome = join(this.root, 'user')
  /** The directory that DSH is started in. */
  readonly workspace = join(this.root, 'workspace')
  readonly profileDir: string
  readonly patchPath: string
  /** Counts the patches written. The probe row reports which of them DSH has applied. */
  revision = 0
  readonly #credentialsPath = join(this.path, '.credentials.yaml')

  constructor(profile = 'base') {
    this.profileDir = join(this.path, 'profiles', profile)
    this.patchPath = join(this.profileDir, 'cordis.patch.yml')
    for (const directory of [this.path, this.userHome, this.workspace, join(this.root, 'tmp')]) mkdirSync(directory)
  }

  /** An allow-list: of the caller's environment, only `PATH` gets through. */
  get env(): Record<string, string> {
    return {
      PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
      HOME: this.userHome,
      TMPDIR: join(this.root, 'tmp'),
      LANG: 'C.UTF-8',
      DSH_HOME: this.path,
      DSH_AGENTS_HOME: join(this.path, 'agents'),
      DSH_TELEMETRY_DISABLED: '1',
      NODE_COMPILE_CACHE: join(REPOSITORY_ROOT, 'node_modules/.cache/dsh-compile'),
      pnpm_config_offline: 'true',
      pnpm_config_update_notifier: 'false',
    }
  }

  /** Replaces the profile's patch file. */
  writePatch(entries: PatchEntry[]): void {
    const probe = { id: 'testkit-probe', name: PROBE_URL, config: { revision: ++this.revision } }
    replaceFile(this.patchPath, stringify([...entries, { insert: [probe] }]))
  }

  /** Stores a plugin's JavaScript where it can import DSH's packages, and returns the entry that loads it. */
  writePlugin(id: string, source: string): PatchEntry {
    const file = `test-plugin-${id}.mjs`
    writeFileSync(join(this.profileDir, file), source)
    return { insert: [{ id, name: `./${file}` }] }
  }

  readCredentials(): Record<string, string> {
    const text = existsSync(this.#credentialsPath) ? readFileSync(this.#credentialsPath, 'utf8') : ''
    return (parse(text) as Record<string, string> | null) ?? {}
  }

  /** Sets these names and keeps the rest; `undefined` removes one. A running DSH notices the change. */
  writeCredentials(changes: Record<string, string | undefined>): void {
    // Under DSH's own lock, or a write of DSH's that is under way would undo this one.
    const lock = `${this.#credentialsPath}.lock`
    const isHeld = takeLock(lock)
    replaceFile(this.#credentialsPath, stringify({ ...this.readCredentials(), ...changes }))
    if (isHeld) rmSync(lock)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await rm(this.root, { recursive: true, force: true, maxRetries: 3 })
  }
}

/** DSH watches these files, and must never read half of one. */
function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600 })
  renameSync(`${path}.new`, path)
}

/** Blocks while a writer is at work. False for a lock that a killed DSH has left, which stays for the worker to meet. */
function takeLock(path: string): boolean {
  for (const deadlineMs = Date.now() + LOCK_PATIENCE_MS; Date.now() < deadlineMs;) {
    try {
      writeFileSync(path, `${process.pid}\n`, { flag: 'wx' })
      return true
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    }
  }
  return false
}
