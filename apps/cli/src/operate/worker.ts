// Reads and steers a profile's worker.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Reports, RunDetail, Status } from '@workhitch/dsh-core'
import { findWorker, openStoppedReports, Problem, type RunningWorker } from '../core.ts'
import { NotRunning, UsageError } from '../failures.ts'
import type { Profile } from '../profile.ts'
import { say } from '../terminal.ts'

const DRAIN_POLL_MS = 200

/** From the running worker, or else from its journal. */
export async function read<Name extends keyof Reports>(
  profile: Profile,
  report: Name,
  ...args: Parameters<Reports[Name]>
): Promise<ReturnType<Reports[Name]>> {
  const found = await findWorker(profile.stateFolder)
  // An idle process holds no journal, and so knows nothing of runs.
  if (found && (report === 'status' || found.status.state !== 'idle'))
    return found.worker.call<keyof Reports>(report, ...args) as Promise<ReturnType<Reports[Name]>>
  using stopped = openStoppedReports(profile.existing().name, profile.stateFolder)
  return Reflect.apply(stopped[report], stopped, args) as ReturnType<Reports[Name]>
}

export async function running(profile: Profile): Promise<RunningWorker> {
  const found = await findWorker(profile.stateFolder)
  if (found) return found.worker
  throw new NotRunning(`no worker runs in the profile "${profile.existing().name}"`, 'Start it with "workhitch start"')
}

/** By its number, or else by the id that its network gave it. */
export async function findRun(profile: Profile, typed: string): Promise<RunDetail> {
  const name = typed.trim()
  const numbered = /^#?\d{1,15}$/.test(name) && (await read(profile, 'run', Number(name.replace('#', ''))))
  if (numbered) return numbered
  const matches = await read(profile, 'runs', { id: name })
  if (matches.length > 1)
    throw new UsageError(
      `the runs ${matches.map(run => run.number).join(', ')} all have that id`,
      'Name one by its number',
    )
  const run = matches[0] && (await read(profile, 'run', matches[0].number))
  if (!run) throw new Problem(`there is no run ${name}`, 'List them with "workhitch runs"')
  return run
}

export async function drain(profile: Profile, { wait }: { wait: boolean }): Promise<void> {
  const worker = await running(profile)
  await worker.call('drain')
  if (!wait) return say('The worker starts nothing more, and exits when its runs have ended.')
  let shown = ''
  while (!worker.hasLeft) {
    if (worker.hasDied)
      throw new Problem('the worker died before its runs had ended', 'Start it again, and their senders are told')
    // It stops answering a moment before it has left.
    const progress = await worker.call('status').then(remainingIn, () => shown)
    if (progress && progress !== shown) say((shown = progress))
    await sleep(DRAIN_POLL_MS)
  }
  const { networks } = await read(profile, 'status')
  say(
    `The worker has stopped. Kept for its next start: ${total(networks, ({ runs }) => runs.queued)} queued, ${total(networks, ({ outbox }) => outbox.pending)} undelivered.`,
  )
}

function remainingIn({ networks }: Status): string {
  const [atWork, waiting] = [total(networks, ({ runs }) => runs.running), total(networks, ({ runs }) => runs.waiting)]
  return atWork + waiting === 0 ? '' : `Draining: ${atWork} running, ${waiting} waiting for a person …`
}

function total(networks: Status['networks'], part: (network: Status['networks'][number]) => number): number {
  return networks.reduce((sum, network) => sum + part(network), 0)
}
