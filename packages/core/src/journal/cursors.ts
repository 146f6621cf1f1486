import type { Cursors } from '../network.ts'
import type { Database } from './database.ts'

export function cursorsOf(database: Database, network: string): Cursors {
  const set = (name: string, value: string): void =>
    void database.run('INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)', network, name, value)
  const remove = (name: string): void =>
    void database.run('DELETE FROM cursors WHERE network = ? AND name = ?', network, name)
  return {
    get: name =>
      database.get<{ value: string }>('SELECT value FROM cursors WHERE network = ? AND name = ?', network, name)?.value,
    set: (name, value, options) =>
      options?.inBackground ? database.inBackground(() => set(name, value)) : set(name, value),
    jot: (name, value) => database.unsynced(() => (value === undefined ? remove(name) : set(name, value))),
    delete: remove,
    entries: prefix =>
      database
        .all<{ name: string; value: string }>(
          'SELECT name, value FROM cursors WHERE network = ?1 AND name >= ?2 AND name < ?2 || char(0x10ffff)',
          network,
          prefix,
        )
        .map(({ name, value }) => [name, value]),
  }
}
