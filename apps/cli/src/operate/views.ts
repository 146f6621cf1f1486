// The status model as text.
import type { NetworkSummary, OutboxSummary, RunDetail, RunSummary, Status } from '@workhitch/dsh-core'
import { sentence } from '@workhitch/dsh-link'
import { duration, print, printTable } from '../terminal.ts'

const OPEN_RUNS_SHOWN = 20

const ago = (atMs: number): string => duration(Date.now() - atMs)
const count = (value: number): string => value.toLocaleString('en')

export function printStatus({ profile, state, process, fence, networks, openRuns }: Status): void {
  const detail = process
    ? `process ${process.pid}, up for ${ago(process.startedAtMs)}`
    : 'no worker runs, or it has no network configured'
  print(`${profile} is ${state}: ${detail}`)
  if (fence) print(fence.holds ? `The fence holds, by ${fence.mechanism}.` : 'The fence does not hold.')
  if (networks.length === 0) return
  print()
  printTable([
    ['NETWORK', 'LINK', 'FOR', 'RUNNING', 'WAITING', 'QUEUED', 'OUTBOX', 'TOKENS TODAY'],
    ...networks.map(networkCells),
  ])
  const notes = networks.flatMap(notesOn)
  if (notes.length > 0) print()
  for (const note of notes) print(note)
  if (openRuns.length === 0) return
  print()
  printRuns(openRuns.slice(0, OPEN_RUNS_SHOWN))
  const open = networks.reduce((sum, { runs }) => sum + runs.queued + runs.running + runs.waiting, 0)
  if (open > OPEN_RUNS_SHOWN) print(`… and ${count(open - OPEN_RUNS_SHOWN)} more`)
}

function networkCells({
  id,
  link,
  takesWork,
  isPaused,
  runs,
  outbox,
  tokensToday,
}: NetworkSummary): (string | number)[] {
  const since = link.sinceMs === undefined || link.state === 'off' ? '' : ago(link.sinceMs)
  const figures = [runs.running, runs.waiting, runs.queued, outbox.pending + outbox.setAside, tokensToday]
  return [id, isPaused ? `${link.state}, paused` : link.state, since, ...(takesWork ? figures.map(count) : [])]
}

function notesOn({ id, link: { cause, remedy }, isPaused, outbox }: NetworkSummary): string[] {
  const notes = [
    [cause, remedy].flatMap(part => (part ? sentence(part) : [])).join(' '),
    isPaused && 'Its work waits for "workhitch resume".',
    outbox.setAside > 0 && `${count(outbox.setAside)} of its messages cannot be delivered. See "workhitch outbox".`,
  ]
  return notes.flatMap(note => (note ? `${id}: ${note}` : []))
}

export function printRuns(runs: RunSummary[]): void {
  if (runs.length === 0) return print('No runs.')
  const cells = runs.map(({ number, network, state, acceptedAtMs, usage, delivery, title, waitingFor }) => {
    const text = waitingFor?.length ? `${title} (waits for ${waitingFor.join('; ')})` : title
    return [
      number,
      network,
      state,
      ago(acceptedAtMs),
      count(usage.input + usage.output),
      delivery === 'none' ? '-' : delivery,
      text,
    ]
  })
  printTable([['RUN', 'NETWORK', 'STATE', 'AGE', 'TOKENS', 'DELIVERY', 'TITLE'], ...cells])
}

export function printRun(run: RunDetail): void {
  const { number, title, network, id, conversation, sessionId, state, failure, usage, delivery, waitingFor = [] } = run
  printTable([
    [`Run ${number}`, title],
    ['State', failure ? `${state} (${failure.code}): ${failure.message}` : state],
    ...waitingFor.map(question => ['Waits for', question]),
    ['Network', `${network}, as ${id}`],
    ['Conversation', conversation],
    ['DSH session', sessionId],
    ['Tokens', `${count(usage.input)} in, ${count(usage.output)} out`],
    ['Delivery', delivery],
  ])
  print()
  const sinceAccepted = (atMs: number): string => `+${((atMs - run.acceptedAtMs) / 1000).toFixed(1)} s`
  printTable(run.timeline.map(({ atMs, what }) => [new Date(atMs).toISOString(), sinceAccepted(atMs), what]))
}

export function printOutbox(entries: OutboxSummary[]): void {
  if (entries.length === 0) return print('The outbox is empty.')
  const cells = entries.map(({ id, network, runNumber = '-', createdAtMs, setAside, preview }) => [
    id,
    network,
    runNumber,
    ago(createdAtMs),
    ...(setAside === undefined ? ['pending', preview] : ['set aside', setAside]),
  ])
  printTable([['ENTRY', 'NETWORK', 'RUN', 'AGE', 'STATE', 'START OF THE MESSAGE, OR THE REASON'], ...cells])
}
