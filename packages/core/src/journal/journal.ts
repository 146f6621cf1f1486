// The durable record of one profile. Whoever has opened it is its only writer.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Cursors } from '../network.ts'
import { Problem } from '../problem.ts'
import { cursorsOf } from './cursors.ts'
import { Database } from './database.ts'
import { History } from './history.ts'
import { lockJournal } from './lock.ts'
import { NoteStore } from './notes.ts'
import { OutboxStore } from './outbox.ts'
import { RunStore } from './runs.ts'
import { NetworkStore } from './networks.ts'

export const JOURNAL_FILE = 'journal.db'
/** How soon a write that must not be given up is tried again. */
export const RETRY_WRITE_MS = 1000

export interface Journal {
  history: History
  runs: RunStore
  outbox: OutboxStore
  notes: NoteStore
  networks: NetworkStore
  cursors(network: string): Cursors
  transaction<Result>(write: () => Result): Result
  /** A transaction that does not block on the disk. Await `synced` before acting on it. */
  inBackground: Database['inBackground']
  synced(): Promise<void>
  diskTrouble(): Problem | undefined
  close(): void
}

export function openJournal(folder: string): Journal {
  try {
    return lockAndOpen(folder)
  } catch (cause) {
    if (cause instanceof Problem) throw cause
    const remedy = 'Free disk space if the disk is full, and check that this user may write there'
    throw new Problem(`the journal in ${folder} cannot be opened`, remedy, { cause })
  }
}

function lockAndOpen(folder: string): Journal {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const unlock = lockJournal(folder)
  try {
    const database = new Database(join(folder, JOURNAL_FILE))
    return {
      history: new History(database),
      runs: new RunStore(database),
      outbox: new OutboxStore(database),
      notes: new NoteStore(database),
      networks: new NetworkStore(database),
      cursors: network => cursorsOf(database, network),
      transaction: write => database.transaction(write),
      inBackground: (write, options) => database.inBackground(write, options),
      synced: () => database.synced(),
      diskTrouble: () => database.diskTrouble(),
      close() {
        try {
          database.close()
        } finally {
          unlock()
        }
      },
    }
  } catch (error) {
    unlock()
    throw error
  }
}
