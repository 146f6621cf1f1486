// The life of one registered network: wait until this process may take work, start its driver, stop it on unload.
import { isOneShot, whenBooted } from '@workhitch/dsh-host'
import type { LinkStatus } from '@workhitch/dsh-link'
import type { Courier } from './courier.ts'
import { withFenceNotice } from './fence/notice.ts'
import type { FenceVerdict } from './fence/probe.ts'
import { JournalHeld } from './journal/lock.ts'
import { networkHandle } from './network-handle.ts'
import type { NetworkDefinition } from './network.ts'
import { explain } from './problem.ts'
import { resolveSettings, type Settings } from './settings.ts'
import type { Surroundings } from './surroundings.ts'
import { pause, untilAborted } from './waiting.ts'
import type { Worker } from './worker.ts'

const RETRY_MS = 1000

type Definition = NetworkDefinition<unknown, unknown>

/** Never rejects, and resolves when the signal has aborted and the driver has stopped. */
export async function serveNetwork(
  around: Surroundings,
  definition: Definition,
  openWorker: () => Promise<Worker>,
  signal: AbortSignal,
): Promise<void> {
  const { ctx, config, reporter } = around
  if (!definition.configured || isOneShot(ctx)) return reporter.link(definition.id, { state: 'off' })
  await untilAborted(whenBooted(ctx), signal).catch(() => {})
  let verdict: FenceVerdict | undefined
  // Trouble before the start is looked at again: a folder may appear, or the journal's holder may exit.
  while (!signal.aborted) {
    try {
      const settings = resolveSettings(ctx, config, definition)
      const worker = await openWorker()
      // A run that a killed process left unsynced must not be acknowledged as a duplicate.
      await worker.journal.synced()
      // Once, since the probe starts programs and a driver's start may fail for days.
      if (!signal.aborted) verdict ??= await worker.fence.prove(definition.id, settings.cwd)
      if (verdict && !signal.aborted) await drive(around, worker, definition, settings, verdict, signal)
      return
    } catch (error) {
      if (signal.aborted) return
      const state = error instanceof JournalHeld ? 'retrying' : 'failed'
      reporter.link(definition.id, { state, ...explain(error, `Correct the config of the row "${definition.id}"`) })
      await pause(RETRY_MS, signal)
    }
  }
}

async function drive(
  around: Surroundings,
  worker: Worker,
  definition: Definition,
  settings: Settings,
  verdict: FenceVerdict,
  signal: AbortSignal,
): Promise<void> {
  const { id, instructions, liveText, reportsOwnTurns } = definition
  const { config, reporter } = around
  let courier: Courier | undefined
  let isReady = false
  let isPaused = false
  const applyState = (): void => {
    if (!courier || signal.aborted) return
    courier.setReady(isReady)
    worker.setPausedByNetwork(id, isPaused)
  }
  const setStatus = (status: LinkStatus, { delivers = status.state === 'ready' } = {}): void => {
    if (signal.aborted) return
    reporter.link(id, withFenceNotice(status, verdict, config.fence, settings.permission))
    isReady = delivers
    applyState()
  }
  const setPaused = (paused: boolean): void => {
    isPaused = paused
    applyState()
  }

  const driver = await definition.start(networkHandle(around, worker, id, settings, { setStatus, setPaused }))
  try {
    if (signal.aborted) return
    courier = worker.attach(id, { terms: { ...settings, instructions, liveText, reportsOwnTurns }, driver, signal })
    applyState()
    await new Promise(resolve => signal.addEventListener('abort', resolve))
    await courier.stopped()
  } finally {
    await driver.stop().catch((error: unknown) => reporter.fault(`stop ${id}`, error))
  }
}
