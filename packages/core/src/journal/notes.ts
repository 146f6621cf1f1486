// Context that waits for a conversation's next run. A busy thread keeps its newest notes, and counts the rest.
import type { ContextNote } from '../network.ts'
import type { Database } from './database.ts'
import type { StoredRun } from './runs.ts'

const MAX_NOTES = 200

export interface WaitingNotes {
  texts: string[]
  /** How many older notes made room for these. */
  dropped: number
}

const OF_CONVERSATION = 'network = ?1 AND conversation = ?2'
const BEFORE_RUN = `${OF_CONVERSATION} AND after_run_seq < ?3`

export class NoteStore {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  add(network: string, { conversation, id, text }: ContextNote, maxBytes: number): void {
    this.#database.transaction(() => {
      this.#database.run(
        `INSERT OR IGNORE INTO notes (network, conversation, id, position, after_run_seq, created_at, text)
         VALUES (?1, ?2, ?3, (SELECT coalesce(max(position), 0) + 1 FROM notes WHERE ${OF_CONVERSATION}),
                 (SELECT coalesce(max(seq), 0) FROM runs), ?4, ?5)`,
        network,
        conversation,
        id,
        Date.now(),
        text,
      )
      this.#database.run(
        `DELETE FROM notes WHERE seq IN (
           SELECT seq FROM (
             SELECT seq, row_number() OVER newest AS count, sum(octet_length(text)) OVER newest AS bytes
             FROM notes WHERE ${OF_CONVERSATION} WINDOW newest AS (ORDER BY seq DESC)
           ) WHERE count > ?3 OR bytes > ?4)`,
        network,
        conversation,
        MAX_NOTES,
        maxBytes,
      )
    })
  }

  /** The notes that arrived before the run did. */
  before({ network, conversation, seq }: StoredRun): WaitingNotes {
    const sql = `SELECT position, text FROM notes WHERE ${BEFORE_RUN} ORDER BY seq`
    const rows = this.#database.all<{ position: number; text: string }>(sql, network, conversation, seq)
    return { texts: rows.map(row => row.text), dropped: (rows[0]?.position ?? 1) - 1 }
  }

  removeBefore({ network, conversation, seq }: StoredRun): void {
    this.#database.transaction(() => {
      const sql = `DELETE FROM notes WHERE ${BEFORE_RUN} RETURNING position`
      const read = this.#database.all<{ position: number }>(sql, network, conversation, seq)
      if (read.length === 0) return
      // Positions count from the last note that the agent has read.
      const last = Math.max(...read.map(note => note.position))
      this.#database.run(
        `UPDATE notes SET position = position - ?3 WHERE ${OF_CONVERSATION}`,
        network,
        conversation,
        last,
      )
    })
  }

  prune(createdBeforeMs: number): void {
    this.#database.run('DELETE FROM notes WHERE created_at < ?', createdBeforeMs)
  }
}
