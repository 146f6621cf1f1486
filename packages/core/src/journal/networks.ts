// What holds a network back, kept across restarts: a pause, its tokens today, and runs that Bots began in a row.
import type { Database } from './database.ts'

const DAY_MS = 86_400_000
const HOUR_MS = 3_600_000

interface Tally {
  /** Days since 1970, in UTC. */
  day: number
  tokens: number
}

export class NetworkStore {
  readonly #database: Database
  readonly #tallies = new Map<string, Tally>()

  constructor(database: Database) {
    this.#database = database
  }

  ids(): string[] {
    return this.#database.all<{ id: string }>('SELECT id FROM networks').map(row => row.id)
  }

  isPaused(network: string): boolean {
    return this.#database.get('SELECT 1 FROM networks WHERE id = ? AND is_paused', network) !== undefined
  }

  setPaused(network: string, isPaused: boolean): void {
    const sql = 'INSERT INTO networks (id, is_paused) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET is_paused = ?2'
    this.#database.run(sql, network, Number(isPaused))
  }

  tokensToday(network: string): number {
    return this.#tally(network).tokens
  }

  /** In memory until `saveTokens`, so that a model step costs no write of its own. */
  addTokens(network: string, tokens: number): void {
    this.#tally(network).tokens += tokens
  }

  saveTokens(network: string): void {
    const { day, tokens } = this.#tally(network)
    this.#database.run(
      'INSERT INTO networks (id, day, tokens) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET day = ?2, tokens = ?3',
      network,
      day,
      tokens,
    )
  }

  /** The count starts again when a person speaks, and an hour after its first run. */
  botRunsInARow(network: string, conversation: string): number {
    const sql = 'SELECT bot_runs AS count FROM conversations WHERE network = ? AND id = ? AND bot_runs_since > ?'
    return this.#database.get<{ count: number }>(sql, network, conversation, Date.now() - HOUR_MS)?.count ?? 0
  }

  countRun(network: string, conversation: string, isFromBot: boolean): void {
    const count = isFromBot ? this.botRunsInARow(network, conversation) + 1 : 0
    this.#database.run(
      'UPDATE conversations SET bot_runs = ?3, bot_runs_since = iif(?3 = 1, ?4, bot_runs_since) WHERE network = ?1 AND id = ?2',
      network,
      conversation,
      count,
      Date.now(),
    )
  }

  #tally(network: string): Tally {
    const day = Math.floor(Date.now() / DAY_MS)
    const known =
      this.#tallies.get(network) ?? this.#database.get<Tally>('SELECT day, tokens FROM networks WHERE id = ?', network)
    const tally = known?.day === day ? known : { day, tokens: 0 }
    this.#tallies.set(network, tally)
    return tally
  }
}
