// All that the command prints passes here: secrets are masked, and others' text cannot steer the terminal.
import type { Guide } from '@workhitch/dsh-core'
import { Redactor } from '@workhitch/dsh-link'

const STEERING = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu
const STILL_WORKING_MS = 10_000

export const redactor = new Redactor()

export function learnSecrets(guides: Guide[]): void {
  for (const { kind, variable } of guides.flatMap(guide => guide.fields ?? [])) {
    if (kind === 'secret' || kind === 'one-time') redactor.add(process.env[variable] ?? '')
  }
}

export function plain(text: string): string {
  return redactor.text(text).replaceAll(STEERING, ' ')
}

/** One line of a report, on stdout. */
export function print(line = ''): void {
  console.log('%s', plain(line).trimEnd())
}

/** One line of progress or trouble, on stderr. */
export function say(line: string): void {
  console.error('%s', plain(line))
}

export function printJson(value: unknown): void {
  // JSON escapes only the first 32 control characters.
  const escaped = (found: string): string =>
    found === '\n' ? found : `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`
  console.log('%s', JSON.stringify(redactor.json(value), null, 2).replaceAll(STEERING, escaped))
}

/** The last column is not padded, so it is the place for text of any length. */
export function printTable(rows: (string | number)[][]): void {
  const cells = rows.map(row => row.map(cell => plain(String(cell))))
  const widths = cells[0]?.map((_, column) => Math.max(...cells.map(row => row[column]?.length ?? 0))) ?? []
  for (const row of cells) print(row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '))
}

/** Announces a step, and goes on giving signs of life while it lasts. */
export async function step<Result>(doing: string, work: () => Promise<Result>): Promise<Result> {
  say(`${doing} …`)
  const startedAtMs = Date.now()
  const timer = setInterval(() => say(`  still at it, after ${duration(Date.now() - startedAtMs)}`), STILL_WORKING_MS)
  return work().finally(() => clearInterval(timer))
}

/** Lets the command tidy up after its terminal has closed in mid-prompt, which would otherwise end it at once. */
export function outliveTerminal(): void {
  const { stdin, stderr } = process
  const setRawMode = stdin.setRawMode.bind(stdin)
  stdin.setRawMode = isRaw => {
    try {
      return setRawMode(isRaw)
    } catch {
      return stdin
    }
  }
  // The input can end before the signal comes, and then nothing would keep the process alive for it.
  stdin.once('end', () => process.emit('SIGHUP'))
  for (const stream of [stdin, stderr]) stream.on('error', () => {})
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000))
  if (seconds < 120) return `${seconds} s`
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} d`
}
