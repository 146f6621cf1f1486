// Does one task inside DSH: in a scratch profile of the same home, with the base bundle alone. So the task has the
// real credentials, environment, model settings and sandbox, while none of the profile's plugins starts.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { inBareProfile } from '@workhitch/dsh-host/command'
import { type InstalledGuide, resolveIn, type Row } from '../composition.ts'
import { Problem } from '../core.ts'
import type { Edition } from '../edition.ts'
import { startDirectory } from '../launch.ts'
import { readEntries } from '../patch-text.ts'
import { isWorkhitch, type Profile } from '../profile.ts'
import { type Command, complaintOf, run, type RunOptions } from '../programs.ts'
import type { Answer, Subject, Tasks } from './tasks.ts'

export interface Site {
  edition: Edition
  dsh: Command
  profile: Profile
}

export function visit<Name extends keyof Tasks>(
  { edition, dsh, profile }: Site,
  task: Name,
  given: Tasks[Name]['given'],
  options: RunOptions,
): Promise<Tasks[Name]['result']> {
  return inBareProfile(async folder => {
    const [answerPath, overlay] = [join(folder, 'answer.json'), join(folder, 'overlay.yml')]
    const baseSettings = readEntries(profile.patchPath).filter(entry => !entry.insert)
    const homeRows = readEntries(profile.homePatchPath).flatMap(entry => entry.insert ?? [])
    const row = { id: 'workhitch-command', name: edition.rowUrl, config: { task, given, answerPath } }
    writeFileSync(join(folder, 'cordis.patch.yml'), JSON.stringify(baseSettings))
    writeFileSync(overlay, JSON.stringify([...homeRows.map(({ id }) => ({ id, disabled: true })), { insert: [row] }]))

    const ended = await run([...dsh, '--profile', basename(folder), '--patch', overlay], {
      ...options,
      cwd: startDirectory(edition.checkout),
      env: { ...options.env, DSH_TELEMETRY_DISABLED: '1' },
    })
    if (!existsSync(answerPath)) throw new Problem(`DSH does not start: ${complaintOf(ended)}`, 'Correct what it names')
    // A remedy that names the running profile means the real one.
    const answer = JSON.parse(readFileSync(answerPath, 'utf8').replaceAll(basename(folder), profile.name)) as Answer
    if ('cause' in answer) throw new Problem(answer.cause, answer.remedy)
    return answer.result as Tasks[Name]['result']
  })
}

export function subjectOf(
  profile: Profile,
  rows: Row[],
  guides: InstalledGuide[],
  withheld: Subject['withheld'] = [],
): Subject {
  const ours = rows.flatMap(({ id, name, config, disabled }) => {
    const moduleUrl = isWorkhitch(name) && disabled !== true ? resolveIn(profile, name) : undefined
    const guide = guides.find(({ rowName }) => rowName === name)
    return moduleUrl
      ? { id, config, disabled, moduleUrl, guide: guide && { url: guide.url, plugin: guide.plugin } }
      : []
  })
  return { profile: { name: profile.name, home: profile.home }, rows: ours, withheld }
}
