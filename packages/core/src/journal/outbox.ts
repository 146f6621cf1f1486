import type { Database } from './database.ts'

/** Stored apart, so that listing the outbox reads no large body. */
const PREVIEW_LENGTH = 200

/** What is needed to put an entry in line. Its body is read when it is sent. */
export interface OutboxRef {
  id: number
  network: string
  conversation: string
  /** It was written in the background, and may not be on disk yet. */
  isSyncing?: boolean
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
    const sql =
      'INSERT INTO outbox (network, conversation, run_seq, created_at, preview, body) VALUES (?, ?, ?, ?, ?, ?)'
    const json = JSON.stringify(body)
    const preview = json.slice(0, PREVIEW_LENGTH).toWellFormed()
    const { rowId } = this.#database.run(sql, network, conversation, runSeq, Date.now(), preview, json)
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
    return row && { ...row, body: this.#database.parse(row.body) }
  }

  find(id: number): OutboxRef | undefined {
    return this.#database.get<OutboxRef>('SELECT id, network, conversation FROM outbox WHERE id = ?', id)
  }

  remove(id: number, fate: 'delivered' | 'dropped'): void {
    // An entry that comes back is in doubt, which every network must cope with. One that was dropped must stay so.
    this.#database[fate === 'delivered' ? 'unsynced' : 'transaction'](() => {
      const sql = 'UPDATE runs SET delivery = ?, settled_at = ? WHERE seq = (SELECT run_seq FROM outbox WHERE id = ?)'
      this.#database.run(sql, fate, Date.now(), id)
      this.#database.run('DELETE FROM outbox WHERE id = ?', id)
    })
  }

  /** Makes a set-aside entry pending again. False if it was pending already. */
  restore(id: number): boolean {
    return (
      this.#database.run('UPDATE outbox SET set_aside = NULL WHERE id = ? AND set_aside IS NOT NULL', id).changes > 0
    )
  }

  setAside(id: number, reason: string): void {
    this.#database.run('UPDATE outbox SET set_aside = ? WHERE id = ?', reason, id)
  }

  pruneSetAside(createdBeforeMs: number): void {
    this.#database.run('DELETE FROM outbox WHERE created_at < ? AND set_aside IS NOT NULL', createdBeforeMs)
  }
}
