// Builds the status model from the journal and, for a running worker, from what only its memory knows.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Database } from '../journal/database.ts'
import { History } from '../journal/history.ts'
import { JOURNAL_FILE, type Journal } from '../journal/journal.ts'
import { NetworkStore } from '../journal/networks.ts'
import { explain, type Problem } from '../problem.ts'
import type { Work } from '../work.ts'
import type { Moment, NetworkSummary, Reports, RunDetail, RunSummary, Status } from './model.ts'

const MAX_OPEN_RUNS_SHOWN = 100

export interface Sources extends Pick<Status, 'profile' | 'state' | 'process' | 'fence'> {
  journal?: Pick<Journal, 'history' | 'networks'> & Partial<Pick<Journal, 'diskTrouble'>>
  links: ReadonlyMap<string, NetworkSummary['link']>
  plainLinks?: ReadonlySet<string>
  openWork: Work[]
}

export function reportsFrom(read: () => Sources): Reports {
  return {
    status: () => statusOf(read()),
    runs(query = {}) {
      const { journal, openWork } = read()
      // The journal does not tell a waiting run from a running one.
      const stored =
        journal?.history.runs({ ...query, state: query.state === 'waiting' ? 'running' : query.state }) ?? []
      return stored.map(run => refreshed(run, openWork)).filter(run => !query.state || run.state === query.state)
    },
    run: number => detailOf(number, read()),
    outbox: limit => read().journal?.history.outbox(limit) ?? [],
  }
}

/** The reports of a worker that is not running. They take no lock and change nothing. */
export function openStoppedReports(profile: string, folder: string): Reports & Disposable {
  const path = join(folder, JOURNAL_FILE)
  const database = existsSync(path) ? new Database(path, { readOnly: true }) : undefined
  const journal = database && { history: new History(database), networks: new NetworkStore(database) }
  return {
    ...reportsFrom(() => ({ profile, state: 'stopped', journal, links: new Map(), openWork: [] })),
    [Symbol.dispose]: () => database?.close(),
  }
}

function statusOf(sources: Sources): Status {
  const { profile, state, process, fence, journal, links, plainLinks, openWork } = sources
  const diskTrouble = journal?.diskTrouble?.()
  const counts = journal?.history.counts() ?? []
  const ids = new Set([...links.keys(), ...(journal?.networks.ids() ?? []), ...counts.map(row => row.network)])
  const networks = Array.from(ids, (id): NetworkSummary => {
    const count = (kind: string): number => counts.find(row => row.network === id && row.kind === kind)?.count ?? 0
    const waiting = openWork.filter(work => work.network === id && work.run.state === 'waiting').length
    return {
      id,
      link: linkOf(id, sources, diskTrouble),
      takesWork: !plainLinks?.has(id),
      isPaused: journal?.networks.isPaused(id) ?? false,
      runs: { queued: count('queued'), running: count('running') - waiting, waiting },
      outbox: { pending: count('pending'), setAside: count('setAside') },
      tokensToday: journal?.networks.tokensToday(id) ?? 0,
    }
  }).sort((one, other) => one.id.localeCompare(other.id))
  const isUp = state === 'working' || state === 'idle'
  const isHealthy = isUp && networks.every(({ link }) => link.state === 'ready' || link.state === 'off')
  const openRuns = (journal?.history.openRuns(MAX_OPEN_RUNS_SHOWN) ?? []).map(run => refreshed(run, openWork))
  return { profile, state, process, isHealthy, fence, networks, openRuns }
}

/** Connected or not, a network can take no work while the journal cannot be written. */
function linkOf(id: string, { links, plainLinks }: Sources, diskTrouble?: Problem): NetworkSummary['link'] {
  const link = links.get(id) ?? { state: 'off' }
  const isStalled = diskTrouble && link.state !== 'off' && link.state !== 'failed' && !plainLinks?.has(id)
  return isStalled ? { state: 'failed', ...explain(diskTrouble, diskTrouble.remedy) } : link
}

function refreshed(run: RunSummary, openWork: Work[]): RunSummary {
  const work = run.state === 'running' ? openWork.find(open => open.run.seq === run.number) : undefined
  if (!work) return run
  return {
    ...run,
    state: work.run.state,
    usage: { ...work.usage },
    waitingFor: Array.from(work.questions, question => question.text),
  }
}

function detailOf(number: number, { journal, openWork }: Sources): RunDetail | undefined {
  const run = journal?.history.run(number)
  if (!journal || !run) return undefined
  const { moments, settledAtMs } = journal.history.traceOf(number)
  const at = (atMs: number | undefined, what: string): Moment[] => (atMs === undefined ? [] : [{ atMs, what }])
  const timeline = [
    ...at(run.acceptedAtMs, 'accepted'),
    ...at(run.startedAtMs, 'started'),
    ...(openWork.find(work => work.run.seq === number)?.moments ?? moments),
    ...at(run.endedAtMs, run.state),
    ...at(settledAtMs, run.delivery),
  ]
  return { ...refreshed(run, openWork), timeline }
}
