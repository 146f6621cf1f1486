// The operator's view of, and hand on, the running worker.
import { currentProfile, requestExit } from '@workhitch/dsh-host'
import { failures } from '../failures.ts'
import type { OutboxRef } from '../journal/outbox.ts'
import type { Surroundings } from '../surroundings.ts'
import type { Worker } from '../worker.ts'
import type { Operator } from './model.ts'
import { reportsFrom } from './reports.ts'

/** `plainLinks` holds the ids of the links that are no networks. */
export function operatorOf(
  { ctx, reporter }: Surroundings,
  currentWorker: () => Worker | undefined,
  plainLinks: ReadonlySet<string>,
): Operator {
  const reports = reportsFrom(() => {
    const worker = currentWorker()
    const verdicts = [...(worker?.fence.verdicts.values() ?? [])]
    return {
      profile: currentProfile(ctx).name,
      state: worker ? (worker.isDraining ? 'draining' : 'working') : 'idle',
      process: { pid: process.pid, startedAtMs: Math.round(performance.timeOrigin) },
      fence: verdicts.find(verdict => !verdict.holds) ?? verdicts[0],
      journal: worker?.journal,
      links: reporter.links,
      plainLinks,
      openWork: worker?.ledger.allOpen() ?? [],
    }
  })

  function working(): Worker {
    const worker = currentWorker()
    if (!worker) throw new Error('This process takes no work. Its status says why.')
    return worker
  }

  function setPaused(network: string | undefined, isPaused: boolean): void {
    const known = reports.status().networks.flatMap(({ id, takesWork }) => (takesWork ? id : []))
    if (network !== undefined && !known.includes(network)) {
      throw new Error(`There is no network "${network}". This profile has: ${known.join(', ')}.`)
    }
    for (const id of network === undefined ? known : [network]) working().setPausedByOperator(id, isPaused)
  }

  function outboxEntry(id: number): OutboxRef {
    const entry = working().journal.outbox.find(id)
    if (!entry) throw new Error(`The outbox has no entry ${id}. It may have been delivered.`)
    return entry
  }

  return {
    ...reports,
    pause: network => setPaused(network, true),
    resume: network => setPaused(network, false),
    cancel(runNumber) {
      const { ledger } = working()
      const work = ledger.allOpen().find(open => open.run.seq === runNumber)
      if (!work)
        throw new Error(
          reports.run(runNumber) ? `Run ${runNumber} has already ended.` : `There is no run ${runNumber}.`,
        )
      ledger.end(work, failures.cancelledByOperator)
    },
    drain() {
      const worker = currentWorker()
      if (worker) worker.drain(() => requestExit(ctx))
      else setImmediate(() => requestExit(ctx))
    },
    retryDelivery: id => working().retry(outboxEntry(id)),
    dropDelivery: id => working().journal.outbox.remove(outboxEntry(id).id, 'dropped'),
  }
}
