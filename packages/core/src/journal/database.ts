// The journal's SQLite file: its format, and statements that are prepared once.
import { closeSync, openSync } from 'node:fs'
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite'
import { Problem } from '../problem.ts'
import { LogSync } from './log-sync.ts'

/** Step n takes a journal from `user_version` n to n + 1. A released step never changes. */
const MIGRATIONS = [
  `CREATE TABLE conversations (
     network TEXT NOT NULL, id TEXT NOT NULL, session_id TEXT NOT NULL,
     bot_runs INTEGER NOT NULL DEFAULT 0, bot_runs_since INTEGER NOT NULL DEFAULT 0,
     PRIMARY KEY (network, id)
   ) STRICT, WITHOUT ROWID;

   CREATE TABLE runs (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     network TEXT NOT NULL, id TEXT NOT NULL, conversation TEXT NOT NULL, session_id TEXT NOT NULL,
     origin TEXT NOT NULL, state TEXT NOT NULL, title TEXT NOT NULL, role TEXT, options TEXT NOT NULL,
     accepted_at INTEGER NOT NULL, started_at INTEGER, ended_at INTEGER,
     input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0,
     delivery TEXT, settled_at INTEGER, failure TEXT, moments TEXT, data TEXT NOT NULL, text TEXT,
     UNIQUE (network, id)
   ) STRICT;
   CREATE INDEX runs_by_end ON runs (ended_at);

   CREATE TABLE outbox (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     network TEXT NOT NULL, conversation TEXT NOT NULL, run_seq INTEGER,
     created_at INTEGER NOT NULL, set_aside TEXT, preview TEXT NOT NULL, body TEXT NOT NULL
   ) STRICT;
   CREATE INDEX outbox_by_run ON outbox (run_seq);

   CREATE TABLE notes (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     network TEXT NOT NULL, conversation TEXT NOT NULL, id TEXT NOT NULL,
     position INTEGER NOT NULL, after_run_seq INTEGER NOT NULL, created_at INTEGER NOT NULL, text TEXT NOT NULL,
     UNIQUE (network, conversation, id)
   ) STRICT;

   CREATE TABLE networks (
     id TEXT PRIMARY KEY, is_paused INTEGER NOT NULL DEFAULT 0,
     day INTEGER NOT NULL DEFAULT 0, tokens INTEGER NOT NULL DEFAULT 0
   ) STRICT, WITHOUT ROWID;

   CREATE TABLE cursors (
     network TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
     PRIMARY KEY (network, name)
   ) STRICT, WITHOUT ROWID;`,
]

/** SQLite's codes for an I/O error and a full disk. */
const DISK_ERRORS = new Set([10, 13])

export class Database {
  readonly #path: string
  readonly #sqlite: DatabaseSync
  readonly #log: LogSync
  readonly #statements = new Map<string, StatementSync>()
  #isDiskSuspect = false

  constructor(path: string, { readOnly = false } = {}) {
    this.#path = path
    this.#log = new LogSync(path, () => this.#checkpoint())
    // SQLite gives its side files the mode of this one.
    if (!readOnly) closeSync(openSync(path, 'a', 0o600))
    this.#sqlite = new DatabaseSync(path, { readOnly, timeout: 2000 })
    try {
      const version = this.#version()
      if (readOnly) return
      this.#check()
      this.#migrate(version)
    } catch (error) {
      this.#sqlite.close()
      throw error
    }
  }

  run(sql: string, ...values: SQLInputValue[]): { changes: number; rowId: number } {
    if (!this.#sqlite.isTransaction) this.#guarded(() => this.#log.mend())
    const result = this.#guarded(() => this.#prepared(sql).run(...values))
    return { changes: Number(result.changes), rowId: Number(result.lastInsertRowid) }
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#guarded(() => this.#prepared(sql).get(...values)) as Row | undefined
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#guarded(() => this.#prepared(sql).all(...values)) as Row[]
  }

  /** For a column that holds JSON. SQLite does not notice damage within a value. */
  parse(json: string): unknown {
    return this.#guarded((): unknown => JSON.parse(json))
  }

  /** One commit, and so one sync to disk, for all of `write`. A nested call joins the outer one. */
  transaction<Result>(write: () => Result): Result {
    if (this.#sqlite.isTransaction) return write()
    this.run('BEGIN IMMEDIATE')
    try {
      const result = write()
      this.run('COMMIT')
      return result
    } finally {
      // SQLite rolls back by itself on some failures, a full disk among them.
      if (this.#sqlite.isTransaction) this.run('ROLLBACK')
    }
  }

  /**
   * Commits without waiting for the disk. That survives a killed process, and the next synced commit takes it along.
   * A power cut before then undoes it, so it suits only a write whose loss looks like a crash just before it.
   */
  unsynced<Result>(write: () => Result): Result {
    if (this.#sqlite.isTransaction) return write()
    this.#guarded(() => this.#sqlite.exec('PRAGMA synchronous = NORMAL'))
    try {
      return this.transaction(write)
    } finally {
      this.#guarded(() => this.#sqlite.exec('PRAGMA synchronous = FULL'))
    }
  }

  /**
   * Commits like `unsynced`, and has the disk catch up. Await `synced` before acting on the write.
   * With `expectsMore`, a commit in the same turn of the event loop can share the sync and need not queue behind it.
   */
  inBackground<Result>(write: () => Result, options?: { expectsMore: boolean }): Result {
    const result = this.unsynced(write)
    this.#log.begin(options)
    return result
  }

  synced(): Promise<void> {
    return this.#log.synced().catch((cause: unknown) => {
      this.#isDiskSuspect = true
      throw this.#unusable(cause)
    })
  }

  /** Why nothing can be stored at present. Once the disk has failed, each call tries a write, until one succeeds. */
  diskTrouble(): Problem | undefined {
    if (!this.#isDiskSuspect) return undefined
    try {
      // Or the write could fit into what a failed one has left in the log, where nothing larger does.
      this.#guarded(() => this.#checkpoint())
      this.run(`PRAGMA user_version = ${MIGRATIONS.length}`)
      this.#isDiskSuspect = false
      return undefined
    } catch (error) {
      return error as Problem
    }
  }

  close(): void {
    this.#log.close()
    this.#sqlite.close()
  }

  #checkpoint(): void {
    const result = this.#prepared('PRAGMA wal_checkpoint(TRUNCATE)').get()
    if (result?.busy) throw new Error('another program is reading it')
  }

  #version(): number {
    const version = this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0
    if (version > MIGRATIONS.length) {
      throw new Problem(`the journal ${this.#path} was written by a newer Workhitch`, 'Upgrade Workhitch')
    }
    return version
  }

  /** Before the first write. The past runs are too many to read at every start, so their damage shows when it is met. */
  #check(): void {
    const sql = `SELECT quick_check AS finding FROM sqlite_schema, pragma_quick_check(name)
      WHERE type = 'table' AND name <> 'runs' AND finding <> 'ok'`
    const { finding } = this.get<{ finding: string }>(sql) ?? {}
    if (finding) throw this.#unusable(new Error(finding))
  }

  #migrate(version: number): void {
    // FULL, since a run whose start was lost with the power would be executed twice.
    this.#guarded(() => this.#sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL'))
    for (const [index, step] of MIGRATIONS.entries()) {
      if (index < version) continue
      this.transaction(() => this.#guarded(() => this.#sqlite.exec(`${step}; PRAGMA user_version = ${index + 1}`)))
    }
  }

  #prepared(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }

  #guarded<Result>(call: () => Result): Result {
    try {
      return call()
    } catch (cause) {
      this.#isDiskSuspect ||= DISK_ERRORS.has(((cause as { errcode?: number }).errcode ?? 0) & 0xff)
      throw this.#unusable(cause)
    }
  }

  #unusable(cause: unknown): Problem {
    const remedy = 'Free disk space if the disk is full; if the file is damaged, restore it or move it away'
    return new Problem(`the journal ${this.#path} cannot be used`, remedy, { cause })
  }
}
