// A lock between processes: an exclusive transaction on an empty database, which the system drops with its process.
import { DatabaseSync } from 'node:sqlite'

const SQLITE_BUSY = 5

/** Returns the function that releases the lock, or `undefined` while another holds it. */
export function tryLock(path: string): (() => void) | undefined {
  const lock = new DatabaseSync(path)
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    return () => lock.close()
  } catch (error) {
    lock.close()
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined
    throw error
  }
}
