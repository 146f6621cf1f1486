// Delivers what the official peer left in its outbox. A file is removed only once the gateway has settled its run.
import { readdir, readFile, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import { describeError } from '@workhitch/dsh-link'
import * as z from 'zod'
import { receiptOf } from './frames.ts'
import type { Gateway } from './gateway.ts'

const FILE_NAME = /^([a-f0-9]{64})(\.reservation)?\.json$/
const Entry = z.object({ schema_version: z.literal('1.0.0'), run_id: z.string().regex(/\S/) })
const StoredReceipt = Entry.extend({ receipt: z.looseObject({}) })
const Reservation = Entry.extend({ started_at: z.string() })

export interface Leftover {
  file: string
  /** Why the file was kept. */
  fault?: string
}

export function outboxFolder(variable: (name: string) => string | undefined, platform: string): string {
  const given = variable('ORGX_RECEIPT_OUTBOX_PATH')
  if (given && !isAbsolute(given)) throw new Error('ORGX_RECEIPT_OUTBOX_PATH must be an absolute path')
  const localAppData = platform === 'win32' && variable('LOCALAPPDATA')
  const own = platform === 'darwin' ? 'Library/Application Support/OrgX' : '.local/state/orgx'
  const state = variable('XDG_STATE_HOME') ?? (localAppData ? join(localAppData, 'OrgX') : join(homedir(), own))
  return given ?? join(state, 'deepseek-harness', 'receipt-outbox')
}

/** A reservation without a receipt may belong to a peer that is still running, so it is closed only on request. */
export async function* deliverLeftovers(
  gateway: Gateway,
  folder: string,
  closesReservations: boolean,
): AsyncGenerator<Leftover> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return []
    throw error
  })
  const files = new Set(entries.filter(entry => entry.isFile()).map(entry => entry.name))

  async function deliver(file: string, isReservation: boolean): Promise<string | undefined> {
    if (isReservation && !closesReservations) {
      return 'its run began and has no receipt. Once the official peer is stopped, --close-reservations ends it as blocked'
    }
    const entry = parseEntry(await readFile(join(folder, file), 'utf8'), isReservation)
    if (!entry) return "it is damaged, or not in the official peer's format"
    return (await gateway.postReceipt(entry.run_id, entry.receipt)).refusal
  }

  for (const file of [...files].sort()) {
    const [, hash, isReservation] = FILE_NAME.exec(file) ?? []
    if (!hash || (isReservation && files.has(`${hash}.json`))) continue
    const fault = await deliver(file, Boolean(isReservation)).catch(describeError)
    // In this order, so that an interruption leaves no lone reservation.
    if (!fault) for (const name of [`${hash}.reservation.json`, file]) await rm(join(folder, name), { force: true })
    yield { file, fault }
  }
}

function parseEntry(text: string, isReservation: boolean): { run_id: string; receipt: object } | undefined {
  try {
    if (!isReservation) return StoredReceipt.parse(JSON.parse(text))
    const { run_id, started_at } = Reservation.parse(JSON.parse(text))
    const completed_at = new Date().toISOString()
    return { run_id, receipt: receiptOf({ outcome_kind: 'blocked', started_at, completed_at, tokens_used: 0 }) }
  } catch {
    return undefined
  }
}
