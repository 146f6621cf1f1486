// The journal as an operator reads it. Nothing here writes, so it also serves a journal that is opened read-only.
import type { Moment, OutboxSummary, RunQuery, RunSummary } from '../operator/model.ts'
import type { Failure } from '../run.ts'
import type { Database } from './database.ts'

const DEFAULT_LIMIT = 20
const MAX_LIMIT = 1000

const SELECT_RUNS = `SELECT seq AS number, network, id, conversation, session_id AS sessionId, origin, role, state, title,
  accepted_at AS acceptedAtMs, started_at AS startedAtMs, ended_at AS endedAtMs,
  input_tokens AS input, output_tokens AS output, failure,
  coalesce((SELECT iif(set_aside IS NULL, 'pending', 'set-aside') FROM outbox WHERE run_seq = seq), delivery, 'none') AS delivery
  FROM runs`

type RunRow = Omit<RunSummary, 'usage' | 'failure'> & RunSummary['usage'] & { failure?: string }

export class History {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  runs({ network, state, id, byEnding, limit }: RunQuery): RunSummary[] {
    const where = '(?1 IS NULL OR network = ?1) AND (?2 IS NULL OR state = ?2) AND (?3 IS NULL OR id = ?3)'
    const order = byEnding ? 'AND ended_at IS NOT NULL ORDER BY ended_at DESC, seq DESC' : 'ORDER BY seq DESC'
    return this.#runs(`WHERE ${where} ${order} LIMIT ?4`, network ?? null, state ?? null, id ?? null, bounded(limit))
  }

  openRuns(limit: number): RunSummary[] {
    return this.#runs('WHERE ended_at IS NULL ORDER BY started_at IS NULL, seq LIMIT ?', limit)
  }

  run(number: number): RunSummary | undefined {
    return this.#runs('WHERE seq = ?', number)[0]
  }

  /** What happened between the run's start and its end, and when its ending left the outbox. */
  traceOf(number: number): { moments: Moment[]; settledAtMs?: number } {
    const sql = 'SELECT moments, settled_at AS settledAtMs FROM runs WHERE seq = ?'
    const [row] = this.#rows<{ moments?: string; settledAtMs?: number }>(sql, number)
    return { moments: JSON.parse(row?.moments ?? '[]') as Moment[], settledAtMs: row?.settledAtMs }
  }

  outbox(limit?: number): OutboxSummary[] {
    const sql = `SELECT id, network, conversation, run_seq AS runNumber, created_at AS createdAtMs, set_aside AS setAside,
      preview FROM outbox ORDER BY id LIMIT ?`
    return this.#rows(sql, bounded(limit))
  }

  /** One count for each network and each of `queued`, `running`, `pending` and `setAside` that it has. */
  counts(): { network: string; kind: string; count: number }[] {
    return this.#rows(`SELECT network, state AS kind, count(*) AS count FROM runs INDEXED BY runs_by_end
      WHERE ended_at IS NULL GROUP BY 1, 2
      UNION ALL SELECT network, iif(set_aside IS NULL, 'pending', 'setAside'), count(*) FROM outbox GROUP BY 1, 2`)
  }

  #runs(clauses: string, ...values: (string | number | null)[]): RunSummary[] {
    return this.#rows<RunRow>(`${SELECT_RUNS} ${clauses}`, ...values).map(({ input, output, failure, ...run }) => ({
      ...run,
      usage: { input, output },
      ...(failure && { failure: JSON.parse(failure) as Failure }),
    }))
  }

  /** Null columns are left out. */
  #rows<Row>(sql: string, ...values: (string | number | null)[]): Row[] {
    const rows = this.#database.all<object>(sql, ...values)
    return rows.map(row => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row)
  }
}

function bounded(limit = DEFAULT_LIMIT): number {
  return Math.max(1, Math.min(Math.floor(limit), MAX_LIMIT))
}
