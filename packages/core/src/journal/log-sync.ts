// Syncs SQLite's write-ahead log off the main thread. All commits made during one sync share the next.
// SQLite keeps its locks on its other files, so closing this second descriptor releases none.
import { closeSync, fdatasync, openSync } from 'node:fs'
import { promisify } from 'node:util'

export class LogSync {
  readonly #path: string
  readonly #checkpoint: () => void
  #file?: number
  /** True at first, as a killed process may have left commits behind that never reached the disk. */
  #isBehind = true
  #hasFailed = false
  #running?: Promise<void>

  /** `checkpoint` moves the whole log into the database and syncs that, or throws. */
  constructor(databasePath: string, checkpoint: () => void) {
    this.#path = `${databasePath}-wal`
    this.#checkpoint = checkpoint
  }

  /** Call it after a commit that did not wait for the disk. A failure shows to whoever awaits `synced`. */
  begin({ expectsMore = false } = {}): void {
    this.#isBehind = true
    const start = (): void => void this.synced().catch(() => {})
    if (expectsMore) setImmediate(start)
    else start()
  }

  /** Resolves once every commit that was followed by `begin` is on disk. */
  async synced(): Promise<void> {
    // The sync under way may have begun before the latest commit.
    if (this.#running && this.#isBehind) await this.#running
    if (this.#isBehind) this.#running ??= this.#sync().finally(() => (this.#running = undefined))
    await this.#running
  }

  /** Linux gives up on pages that it could not write, and a power cut would drop every commit behind them. */
  mend(): void {
    if (this.#hasFailed) this.#checkpoint()
    this.#hasFailed = false
  }

  /** Await `synced` first. */
  close(): void {
    if (this.#file !== undefined) closeSync(this.#file)
    this.#file = undefined
  }

  async #sync(): Promise<void> {
    this.#isBehind = false
    try {
      await promisify(fdatasync)((this.#file ??= openSync(this.#path, 'r+')))
      this.mend()
    } catch (error) {
      this.#isBehind = this.#hasFailed = true
      throw error
    }
  }
}
