// The durable record of one profile. Whoever has opened it is its only writer.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Cursors } from '../network.ts'
import { cursorsOf } from './cursors.ts'
import { Database } from './database.ts'
import { lockJournal } from './lock.ts'
import { NoteStore } from './notes.ts'
import { OutboxStore } from './outbox.ts'
import { RunStore } from './runs.ts'
import { SpendingStore } from './spending.ts'

export interface Journal {
  runs: RunStore
  outbox: OutboxStore
  notes: NoteStore
  spending: SpendingStore
  cursors(network: string): Cursors
  transaction<Result>(write: () => Result): Result
  close(): void
}

export function openJournal(folder: string): Journal {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const unlock = lockJournal(folder)
  try {
    const database = new Database(join(folder, 'journal.db'))
    return {
      runs: new RunStore(database),
      outbox: new OutboxStore(database),
      notes: new NoteStore(database),
      spending: new SpendingStore(database),
      cursors: network => cursorsOf(database, network),
      transaction: write => database.transaction(write),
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
