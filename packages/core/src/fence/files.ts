// The file tools run inside DSH, where no sandbox applies, so their paths are checked here.
// A background job can swap a link between a check and a use. So a path is opened first, the open file is checked,
// and DSH is pointed at that very file through /proc.
import { copyFile, mkdir, mkdtemp, open, readFile, readlink, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { type FileSystem, type FileTarget, isMissing, type WriteOutcome } from '@workhitch/dsh-host'
import pLimit from 'p-limit'
import { entryAt, isOpen, isWithin, placeOf, realPath, regionAt, type RegionTree } from './regions.ts'

/** Linux's flag to hold a file without reading it, which also cannot block on a pipe. Node has no name for it. */
const O_PATH = 0o10000000
const NO_SUCH_FILE = '/proc/self/fd/none'
const KERNEL_FOLDERS = ['/proc', '/dev']

/** DSH orders the changes to one file by its path, which a held file no longer has. */
const oneChangeAtATime = pLimit(1)

interface Held {
  /** Leads to the held file whatever happens to its name. */
  handle: string
  path: string
  release(): Promise<void>
}

export class FencedFiles {
  readonly #usual: FileSystem
  readonly #regions: () => RegionTree

  /** The regions are worked out only for a path that needs judging. */
  constructor(usual: FileSystem, regions: () => RegionTree) {
    this.#usual = usual
    this.#regions = regions
  }

  /**
   * Before every step DSH looks for a dozen instruction files and project markers, one after another, and few exist.
   * One look here and in `stat` saves three turns through the thread pool for each.
   */
  resolve(path: string, ...rest: unknown[]): Promise<FileTarget> {
    const displayPath = isAbsolute(path) && resolve(path)
    if (!displayPath || !isMissing(displayPath)) return this.#usual.resolve(path, ...rest)
    return Promise.resolve({ targetKey: placeOf(displayPath), displayPath })
  }

  stat(target: FileTarget, ...rest: unknown[]): ReturnType<FileSystem['stat']> {
    return isMissing(target.targetKey) ? Promise.resolve(undefined) : this.#usual.stat(target, ...rest)
  }

  readText(target: FileTarget, ...rest: unknown[]): Promise<string> {
    return this.#reading(target, held => this.#usual.readText(held, ...rest))
  }

  readBytes(target: FileTarget, ...rest: unknown[]): Promise<Uint8Array> {
    return this.#reading(target, held => this.#usual.readBytes(held, ...rest))
  }

  listDir(target: FileTarget, ...rest: unknown[]): Promise<unknown> {
    // DSH tries several skill folders for each new agent. That one is missing is no secret: `stat` tells it too.
    if (!entryAt(target.targetKey)) return this.#usual.listDir({ ...target, targetKey: NO_SUCH_FILE }, ...rest)
    return this.#reading(target, held => this.#usual.listDir(held, ...rest))
  }

  streamText(target: FileTarget, ...rest: unknown[]): Promise<AsyncIterable<string>> {
    return Promise.resolve(this.#stream(target, rest))
  }

  writeText(target: FileTarget, content: string, ...rest: unknown[]): Promise<WriteOutcome> {
    return oneChangeAtATime(() => this.#write(target, content, rest))
  }

  /** DSH would read the file by name once more, so it edits a copy that the run cannot reach. */
  editText(target: FileTarget, edit: unknown, expected?: WriteOutcome, ...rest: unknown[]): Promise<WriteOutcome> {
    const editCopy = async (held: FileTarget, copy: string): Promise<WriteOutcome> => {
      const current = await this.#usual.stat(held)
      // DSH has the words for a file that is gone or has changed.
      if (!current || (expected && expected.version !== current.version)) {
        return this.#usual.editText({ ...target, targetKey: NO_SUCH_FILE }, edit, expected, ...rest)
      }
      if (current.type !== 'file') throw new Error(`cannot edit "${target.displayPath}": not a regular file`)
      await copyFile(held.targetKey, copy)
      const edited = await this.#usual.editText({ ...target, targetKey: copy }, edit, undefined, ...rest)
      const intent = { kind: 'replaceIfVersion', version: current.version }
      const { version } = await this.#write(target, await readFile(copy, 'utf8'), [intent, ...rest])
      return { ...edited, version }
    }
    return oneChangeAtATime(async () => {
      const folder = await mkdtemp(join(tmpdir(), 'workhitch-edit-'))
      return this.#reading(target, held => editCopy(held, join(folder, 'copy'))).finally(() =>
        rm(folder, { recursive: true, force: true }),
      )
    })
  }

  async *#stream(target: FileTarget, rest: unknown[]): AsyncIterable<string> {
    const held = await this.#holdToRead(target)
    try {
      yield* await this.#usual.streamText({ ...target, targetKey: held.handle }, ...rest)
    } finally {
      await held.release()
    }
  }

  async #reading<Result>(target: FileTarget, use: (held: FileTarget) => Promise<Result>): Promise<Result> {
    const held = await this.#holdToRead(target)
    return use({ ...target, targetKey: held.handle }).finally(() => held.release())
  }

  async #holdToRead(target: FileTarget): Promise<Held> {
    const held = await hold(target.targetKey).catch((error: NodeJS.ErrnoException): Held => {
      if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error
      return { handle: NO_SUCH_FILE, path: target.targetKey, release: () => Promise.resolve() }
    })
    try {
      if (isHidden(this.#regions(), held.path)) throw refusal(target)
      return held
    } catch (error) {
      await held.release()
      throw error
    }
  }

  async #write(target: FileTarget, content: string, rest: unknown[]): Promise<WriteOutcome> {
    const path = target.targetKey
    const regions = this.#regions()
    // A sandboxed backend has checked the place already, and knows of approvals.
    const isAllowed = this.#usual.sandboxMode !== undefined || regionAt(regions, path).access === 'write'
    if (!isAllowed || isHidden(regions, path)) throw refusal(target)
    const folder = await holdFolder(dirname(path), target)
    const targetKey = join(folder.handle, basename(path))
    return this.#usual.writeText({ ...target, targetKey }, content, ...rest).finally(() => folder.release())
  }
}

function isHidden(regions: RegionTree, path: string): boolean {
  const region = regionAt(regions, path)
  return !isOpen(region) || (region === regions && KERNEL_FOLDERS.some(folder => isWithin(folder, path)))
}

/** Elsewhere than on Linux a run has no fenced shell, and so nothing that could swap a link. */
async function hold(path: string): Promise<Held> {
  if (process.platform !== 'linux') return { handle: path, path: realPath(path), release: () => Promise.resolve() }
  const file = await open(path, O_PATH)
  const handle = `/proc/self/fd/${file.fd}`
  return { handle, path: (await readlink(handle)).replace(/ \(deleted\)$/, ''), release: () => file.close() }
}

/** Makes the folder if it is missing, and holds it only if its path still has no link in it. */
async function holdFolder(path: string, target: FileTarget): Promise<Held> {
  if (!entryAt(path)) {
    const parent = await holdFolder(dirname(path), target)
    await mkdir(join(parent.handle, basename(path))).finally(() => parent.release())
  }
  const held = await hold(path)
  if (held.path === path) return held
  await held.release()
  throw refusal(target)
}

function refusal({ displayPath }: FileTarget): Error {
  return new Error(
    `"${displayPath}" is out of bounds for remote work. Use the working directory, or $TMPDIR of the shell`,
  )
}
