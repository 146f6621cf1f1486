import type { RunRequest } from '../network.ts'
import type { Moment } from '../operator/model.ts'
import type { Ending, Run, Usage } from '../run.ts'
import type { Database } from './database.ts'

export interface RunOptions extends Pick<RunRequest, 'timeoutMs' | 'cwd' | 'lane' | 'joinsTurn'> {
  /** Its network hears nothing of it. */
  isSilent?: boolean
}

/** A run as the core holds it. Its message stays on disk until it starts. */
export interface StoredRun extends Run {
  /** The order of acceptance. */
  readonly seq: number
  readonly title: string
  readonly options: RunOptions
  readonly usage: Usage
  state: Run['state']
  startedAtMs?: number
  endedAtMs?: number
}

interface RunRow extends Omit<StoredRun, 'role' | 'options' | 'usage' | 'data' | 'startedAtMs' | 'endedAtMs'>, Usage {
  role: string | null
  options: string
  data: string
  startedAtMs: number | null
  endedAtMs: number | null
}

const SELECT = `SELECT seq, network, id, conversation, session_id AS sessionId, origin, state, title, role, options, data,
  accepted_at AS acceptedAtMs, started_at AS startedAtMs, ended_at AS endedAtMs,
  input_tokens AS input, output_tokens AS output FROM runs`

export class RunStore {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  find(network: string, id: string): StoredRun | undefined {
    const row = this.#database.get<RunRow>(`${SELECT} WHERE network = ? AND id = ?`, network, id)
    return row && toRun(row, this.#database)
  }

  bySeq(seq: number): StoredRun | undefined {
    const row = this.#database.get<RunRow>(`${SELECT} WHERE seq = ?`, seq)
    return row && toRun(row, this.#database)
  }

  unfinished(): StoredRun[] {
    const rows = this.#database.all<RunRow>(`${SELECT} WHERE ended_at IS NULL ORDER BY seq`)
    return rows.map(row => toRun(row, this.#database))
  }

  textOf(run: StoredRun): string {
    return this.#database.get<{ text: string | null }>('SELECT text FROM runs WHERE seq = ?', run.seq)?.text ?? ''
  }

  sessionOf(network: string, conversation: string): string | undefined {
    const sql = 'SELECT session_id AS id FROM conversations WHERE network = ? AND id = ?'
    return this.#database.get<{ id: string }>(sql, network, conversation)?.id
  }

  /** Binds the conversation to the proposed session, unless it has one. */
  insert(proposed: Omit<StoredRun, 'seq' | 'state' | 'usage' | 'acceptedAtMs'>, text: string): StoredRun {
    const { network, id, conversation, origin, title, role, options, data } = proposed
    const sessionId = this.sessionOf(network, conversation) ?? proposed.sessionId
    const acceptedAtMs = Date.now()
    return this.#database.transaction(() => {
      this.#database.run(
        'INSERT OR IGNORE INTO conversations (network, id, session_id) VALUES (?, ?, ?)',
        network,
        conversation,
        sessionId,
      )
      const { rowId } = this.#database.run(
        `INSERT INTO runs (network, id, conversation, session_id, origin, state, title, role, options, accepted_at, data, text)
         VALUES (?, ?, ?, ?, ?, 'queued', ?, ?, ?, ?, ?, ?)`,
        network,
        id,
        conversation,
        sessionId,
        origin,
        title,
        role ?? null,
        JSON.stringify(options),
        acceptedAtMs,
        JSON.stringify(data ?? null),
        text,
      )
      return { ...proposed, seq: rowId, sessionId, state: 'queued', usage: { input: 0, output: 0 }, acceptedAtMs }
    })
  }

  /** From here on the run is never repeated, and its message is the DSH session's to keep. */
  begin(run: StoredRun, atMs: number): void {
    this.#database.run(`UPDATE runs SET state = 'running', started_at = ?, text = NULL WHERE seq = ?`, atMs, run.seq)
  }

  saveUsage({ usage, seq }: StoredRun): void {
    this.#database.run(
      'UPDATE runs SET input_tokens = ?, output_tokens = ? WHERE seq = ?',
      usage.input,
      usage.output,
      seq,
    )
  }

  end(run: StoredRun, ending: Ending, atMs: number, moments: Moment[]): void {
    this.#database.run(
      'UPDATE runs SET state = ?, ended_at = ?, input_tokens = ?, output_tokens = ?, failure = ?, moments = ?, text = NULL WHERE seq = ?',
      ending.state,
      atMs,
      ending.usage.input,
      ending.usage.output,
      'failure' in ending ? JSON.stringify(ending.failure) : null,
      JSON.stringify(moments),
      run.seq,
    )
  }

  /** Forgets up to `limit` old runs, but none whose ending is still in the outbox. Returns how many. */
  prune(endedBeforeMs: number, limit: number): number {
    return this.#database.run(
      `DELETE FROM runs WHERE seq IN (
         SELECT seq FROM runs WHERE ended_at < ? AND NOT EXISTS (SELECT 1 FROM outbox WHERE run_seq = seq) LIMIT ?)`,
      endedBeforeMs,
      limit,
    ).changes
  }
}

function toRun({ input, output, ...row }: RunRow, database: Database): StoredRun {
  return {
    ...row,
    usage: { input, output },
    role: row.role ?? undefined,
    options: database.parse(row.options) as RunOptions,
    data: database.parse(row.data),
    startedAtMs: row.startedAtMs ?? undefined,
    endedAtMs: row.endedAtMs ?? undefined,
  }
}
