// Keeps the journal within its age. Nothing undelivered disappears without first being set aside and shown.
import { setImmediate as nextTick } from 'node:timers/promises'
import { pruneAttachments } from './attachments.ts'
import { setAside } from './courier.ts'
import { failures } from './failures.ts'
import type { Journal } from './journal/journal.ts'
import type { Ledger } from './ledger.ts'
import type { Surroundings } from './surroundings.ts'
import { pause } from './waiting.ts'

const DAY_MS = 86_400_000
const MAX_INTERVAL_MS = 3_600_000
/** Also keeps the first round out of the boot. */
const FIRST_DELAY_MS = 60_000
/** Small enough that one batch does not hold up the runs. */
const BATCH = 500

export async function keepPruning(
  around: Surroundings,
  journal: Journal,
  ledger: Ledger,
  signal: AbortSignal,
): Promise<void> {
  const retentionMs = around.config.retentionDays * DAY_MS
  for (let delayMs = FIRST_DELAY_MS; ; delayMs = MAX_INTERVAL_MS) {
    await pause(Math.min(delayMs, retentionMs), signal)
    if (signal.aborted) return
    const beforeMs = Date.now() - retentionMs
    try {
      for (const work of ledger.allOpen()) {
        if (!work.turn && work.run.acceptedAtMs < beforeMs) ledger.end(work, failures.expired)
      }
      journal.outbox.pruneSetAside(beforeMs - retentionMs)
      for (const entry of journal.outbox.pendingSince(beforeMs)) {
        setAside(around, journal, entry, `it could not be delivered within ${around.config.retentionDays} days`)
      }
      journal.notes.prune(beforeMs)
      while (!signal.aborted && journal.runs.prune(beforeMs, BATCH) === BATCH) await nextTick()
      await pruneAttachments(around, beforeMs)
    } catch (error) {
      around.reporter.fault('prune the journal', error)
    }
  }
}
