// A DSH that is killed while it writes a file leaves that file's lock behind, and rc.8 never takes it back.
import { readFileSync, rmSync, statSync } from 'node:fs'
import { isAlive } from './is-alive.ts'

const TIMED_OUT = /timed out waiting for the writer lock at (.+\.lock)$/
/** A writer holds the lock for some milliseconds. DSH waits for two seconds. */
const MIN_AGE_MS = 1500

/** Tries once more if the write has waited in vain for a lock whose holder is gone. */
export async function pastOrphanedLock(write: () => Promise<void>): Promise<void> {
  try {
    await write()
  } catch (error) {
    const path = TIMED_OUT.exec(String(error))?.[1]
    if (!path || !isOrphaned(path)) throw error
    rmSync(path, { force: true })
    await write()
  }
}

function isOrphaned(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats || Date.now() - stats.mtimeMs < MIN_AGE_MS) return false
  const holder = Number(readFileSync(path, 'utf8'))
  // In a container, each start has the process id of the last.
  return !holder || holder === process.pid || !isAlive(holder)
}
