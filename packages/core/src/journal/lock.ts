// The single-writer lock. It is a file of its own, so that others can still read the journal.
import { readFileSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { tryLock } from '@workhitch/dsh-host/lock'
import { Problem } from '../problem.ts'

export class JournalHeld extends Problem {}

/** Returns the function that releases the lock. */
export function lockJournal(folder: string): () => void {
  const holderPath = join(folder, 'journal.holder')
  const release = tryLock(join(folder, 'journal.lock'))
  if (!release) {
    const holder = readFileSync(holderPath, { encoding: 'utf8', flag: 'a+' }) || 'another process'
    throw new JournalHeld(
      `${holder} holds this profile's journal, so this process takes no work`,
      'Stop that process and this one takes over, or use another profile',
    )
  }
  try {
    writeFileSync(holderPath, `process ${process.pid} on ${hostname()}`, { mode: 0o600 })
    return release
  } catch (error) {
    release()
    throw error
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
