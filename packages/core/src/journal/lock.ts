// The single-writer lock: an exclusive transaction on an empty database, which the system drops with the process.
// It is a file of its own, so that others can still read the journal.
import { readFileSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { Problem } from '../problem.ts'

const SQLITE_BUSY = 5

export class JournalHeld extends Problem {}

/** Returns the function that releases the lock. */
export function lockJournal(folder: string): () => void {
  const holderPath = join(folder, 'journal.holder')
  const lock = new DatabaseSync(join(folder, 'journal.lock'))
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    writeFileSync(holderPath, `process ${process.pid} on ${hostname()}`, { mode: 0o600 })
    return () => lock.close()
  } catch (error) {
    lock.close()
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error
    const holder = readFileSync(holderPath, { encoding: 'utf8', flag: 'a+' }) || 'another process'
    throw new JournalHeld(
      `${holder} holds this profile's journal, so this process takes no work`,
      'Stop that process and this one takes over, or use another profile',
    )
  }
}

export function isJournalHeld(folder: string): boolean {
  try {
    lockJournal(folder)()
    return false
  } catch (error) {
    return error instanceof JournalHeld
  }
}
