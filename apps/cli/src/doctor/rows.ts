// What DSH finds only when it boots, or never says: rows that clash, are missing, or are patched in vain.
import type { Guide } from '@workhitch/dsh-core'
import { type Composition, resolveIn } from '../composition.ts'
import { isWorkhitch, type Profile } from '../profile.ts'
import type { Finding } from './finding.ts'

export function checkRows(profile: Profile, { rows, warnings }: Composition, guides: Guide[]): Finding[] {
  const findings: Finding[] = []
  const note = (state: Finding['state'], detail: string, remedy: string): void =>
    void findings.push({ subject: 'rows', state, detail, remedy })
  const setup = `Run "workhitch setup --profile ${profile.name}"`
  const ours = rows.filter(row => isWorkhitch(row.name))

  if (ours.length === 0) note('failed', 'the profile has no row of Workhitch', setup)
  const clashes = [...Map.groupBy(rows, row => row.id)].filter(([id, same]) => id && same.length > 1)
  for (const [id, same] of clashes) {
    const remedy = `Keep one: remove a package with "dsh plugin --profile ${profile.name} remove", or give an inserted row another id`
    note('failed', `the id "${id}" is inserted by ${same.map(row => row.name).join(' and by ')}`, remedy)
  }
  for (const { id, name, disabled } of ours) {
    if (!disabled && !resolveIn(profile, name))
      note('failed', `the row "${id}" names ${name}, which is not installed`, 'Install it, or correct the name')
  }
  for (const predecessor of new Set(guides.map(guide => guide.replaces?.package))) {
    if (predecessor && profile.bundles.includes(predecessor))
      note('failed', `${predecessor} would take the same work`, `${setup}, which moves its settings over`)
  }
  for (const warning of warnings) note('warning', warning, 'Correct the id or name of that entry, or remove it')
  return findings.length > 0 ? findings : [{ subject: 'rows', state: 'ok', detail: ours.map(row => row.id).join(', ') }]
}
