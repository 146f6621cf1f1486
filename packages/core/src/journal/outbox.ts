import type { Database } from './database.ts'

/** What is needed to put an entry in line. Its body is read when it is sent. */
export interface OutboxRef {
  id: number
  network: string
  conversation: string
}

export interface OutboxEntry {
  /** Set for a run's ending; otherwise the body is a message of the network's own. */
  runSeq: number | null
  createdAtMs: number
  body: unknown
}

export class OutboxStore {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  add(network: string, conversation: string, body: unknown, runSeq: number | null = null): OutboxRef {
    const sql = 'INSERT INTO outbox (network, conversation, run_seq, created_at, body) VALUES (?, ?, ?, ?, ?)'
    const { rowId } = this.#database.run(sql, network, conversation, runSeq, Date.now(), JSON.stringify(body))
    return { id: rowId, network, conversation }
  }

  pending(network: string): OutboxRef[] {
    const sql = 'SELECT id, network, conversation FROM outbox WHERE network = ? AND set_aside IS NULL ORDER BY id'
    return this.#database.all<OutboxRef>(sql, network)
  }

  pendingSince(beforeMs: number): OutboxRef[] {
    const sql = 'SELECT id, network, conversation FROM outbox WHERE created_at < ? AND set_aside IS NULL'
    return this.#database.all<OutboxRef>(sql, beforeMs)
  }

  /** `undefined` once the entry is removed or set aside. */
  read(id: number): OutboxEntry | undefined {
    const sql =
      'SELECT run_seq AS runSeq, created_at AS createdAtMs, body FROM outbox WHERE id = ? AND set_aside IS NULL'
    const row = this.#database.get<OutboxEntry & { body: string }>(sql, id)
    return row && { ...row, body: JSON.parse(row.body) }
  }

  remove(id: number): void {
    this.#database.run('DELETE FROM outbox WHERE id = ?', id)
  }

  setAside(id: number, reason: string): void {
    this.#database.run('UPDATE outbox SET set_aside = ? WHERE id = ?', reason, id)
  }

  pruneSetAside(createdBeforeMs: number): void {
    this.#database.run('DELETE FROM outbox WHERE created_at < ? AND set_aside IS NOT NULL', createdBeforeMs)
  }
}
