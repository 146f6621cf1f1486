import { BREACHES, FATES } from './judge.ts'
import { NETWORKS } from './plan.ts'
import type { Outcome } from './soak.ts'

const MOST_DETAILS = 20
const COLUMNS = ['sent', ...FATES, 'granted']

export function reportOf({ runs, faults, breaches }: Outcome): string {
  const row = (name: string, cells: (string | number)[]): string =>
    name.padEnd(10) + cells.map((cell, index) => String(cell).padStart((COLUMNS[index]?.length ?? 0) + 2)).join('')
  const counts = (some: Outcome['runs']): number[] => [
    some.length,
    ...FATES.map(fate => some.filter(run => run.fate === fate).length),
    some.filter(run => run.wasGranted).length,
  ]
  const played = Array.from(
    Map.groupBy(faults, ({ fault }) => fault),
    ([fault, all]) => `${all.length} ${fault}`,
  )
  return [
    row('', COLUMNS),
    ...NETWORKS.map(id => row(id, counts(runs.filter(run => run.network === id)))),
    row('all', counts(runs)),
    '',
    'Unacknowledged: sent into a dead socket of a network that has no mailbox, never repeated and never run.',
    `Faults: ${played.join(', ')}.`,
    '',
    ...BREACHES.map(kind => `${kind}: ${breaches.filter(({ breach }) => breach === kind).length}`),
    ...breaches.slice(0, MOST_DETAILS).map(({ breach, detail }) => `  ${breach}: ${detail}`),
  ].join('\n')
}
