// Files that come with messages. Their URLs are short-lived capabilities, so each is fetched as soon as its run is
// accepted, stays in the journal only until then, and never reaches the model.
import type { BcnHandle } from '@workhitch/dsh-bcn-transport'
import type { Submission } from '@workhitch/dsh-core'
import { describeError, withAnySignal } from '@workhitch/dsh-link'
import pLimit from 'p-limit'
import type { ChatMessage } from './downlinks.ts'
import { framedFiles } from './prompt.ts'
import type { BcnNetwork, BcnRun, RunData } from './run-data.ts'
import { Shelf } from './shelf.ts'

const MAX_FILES = 20
const MAX_DOWNLOADS_AT_ONCE = 4
const MAX_NAME_LENGTH = 200
const OVERHEARD_FOR_MS = 24 * 60 * 60_000

/** One with a `url` is still to be fetched. */
interface File {
  name: string
  url?: string
  path?: string
  error?: string
}

export function linksOf({ attachments, message }: ChatMessage): File[] {
  const images = message.content.filter(block => block.type === 'image').map(({ url }) => ({ file_name: 'image', url }))
  return [...(attachments ?? []), ...images].map(({ file_name, url }, index) => {
    const name = file_name?.slice(-MAX_NAME_LENGTH).toWellFormed() || 'attachment'
    if (index >= MAX_FILES) return { name, error: `only the first ${MAX_FILES} files of a message are fetched` }
    return url ? { name, url } : { name, error: 'it came without an address' }
  })
}

export class Attachments {
  readonly #network: BcnNetwork
  readonly #download: BcnHandle['download']
  /** By run id, until the run ends. */
  readonly #files: Shelf<File[]>
  /** By conversation: files of messages that were not addressed to the Bot. Its next run there fetches them. */
  readonly #overheard: Shelf<{ files: File[]; atMs: number }>
  readonly #fetching = new Map<string, { done: Promise<void>; stop: AbortController }>()
  readonly #limit = pLimit(MAX_DOWNLOADS_AT_ONCE)
  readonly #stopped = new AbortController()

  constructor(network: BcnNetwork, download: BcnHandle['download']) {
    this.#network = network
    this.#download = download
    this.#files = new Shelf(network.cursors, 'files')
    this.#overheard = new Shelf(network.cursors, 'overheard-files')
  }

  /** Goes on with the downloads that an edit or a restart broke off, and forgets what nobody needs any more. */
  resume(): void {
    for (const runId of this.#files.keys()) {
      const run = this.#network.findRun(runId)
      if (run?.state === 'queued') void this.#fetch(run)
      else this.#files.delete(runId)
    }
    for (const conversation of this.#overheard.keys()) {
      if (this.#overheardIn(conversation).length === 0) this.#overheard.delete(conversation)
    }
  }

  overhear(conversation: string, links: File[]): void {
    if (links.length === 0) return
    const files = [...this.#overheardIn(conversation), ...links].slice(-MAX_FILES)
    this.#overheard.set(conversation, { files, atMs: Date.now() })
  }

  /** The links are stored before the run is, so that no crash can leave an accepted run without them. */
  admit(runId: string, conversation: string, links: File[], submit: () => Submission<RunData>): Submission<RunData> {
    const files = [...this.#overheardIn(conversation), ...links]
    if (files.length === 0 || this.#network.findRun(runId)) return submit()
    this.#files.set(runId, files)
    const submission = submit()
    if (submission.outcome === 'accepted') {
      this.#overheard.delete(conversation)
      void this.#fetch(submission.run)
    }
    return submission
  }

  /** What the model is told of the run's files. One that failed gets a second try first. */
  async describe(run: BcnRun): Promise<string | void> {
    if (!this.#files.get(run.id)) return
    await this.#fetching.get(run.id)?.done
    await this.#fetch(run)
    const files = this.#files.get(run.id) ?? []
    return framedFiles(files.map(({ name, path, error }) => ({ name, path, not_fetched: error })))
  }

  forget(run: BcnRun): void {
    this.#fetching.get(run.id)?.stop.abort()
    if (this.#files.get(run.id)) this.#files.delete(run.id)
  }

  async stop(): Promise<void> {
    this.#stopped.abort()
    await Promise.all(Array.from(this.#fetching.values(), ({ done }) => done))
  }

  /** Never rejects. A result that the journal could not take leaves the link in place, to be tried again. */
  #fetch(run: BcnRun): Promise<void> {
    const stop = new AbortController()
    const files = this.#stopped.signal.aborted ? [] : (this.#files.get(run.id) ?? [])
    const fetchOne = async ({ name, url }: File, index: number, signal: AbortSignal): Promise<void> => {
      if (!url || signal.aborted) return
      files[index] = await this.#download(url, signal, body => this.#network.saveAttachment(run, name, body)).then(
        path => ({ name, path }),
        (error: unknown) => ({ name, url, error: describeError(error) }),
      )
      if (!signal.aborted) this.#files.set(run.id, files)
    }
    const done = withAnySignal([stop.signal, this.#stopped.signal], signal =>
      Promise.allSettled(files.map(async (file, index) => file.url && this.#limit(fetchOne, file, index, signal))),
    ).then(() => void this.#fetching.delete(run.id))
    this.#fetching.set(run.id, { done, stop })
    return done
  }

  #overheardIn(conversation: string): File[] {
    const { files = [], atMs = 0 } = this.#overheard.get(conversation) ?? {}
    return Date.now() - atMs < OVERHEARD_FOR_MS ? files : []
  }
}
