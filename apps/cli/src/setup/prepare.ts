// The changes that `setup` makes to a profile, in order. A throw from any of them takes all back.
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Guide, Status } from '@workhitch/dsh-core'
import { compose, installedGuides, type InstalledGuide, withoutSecrets } from '../composition.ts'
import { findWorker, Problem } from '../core.ts'
import { examine, printFindings } from '../doctor/doctor.ts'
import { hasFailure } from '../doctor/finding.ts'
import { UsageError } from '../failures.ts'
import type { Site } from '../inside/visit.ts'
import { readEntries } from '../patch-text.ts'
import { CORE_ROW } from '../inside/tasks.ts'
import type { RunOptions } from '../programs.ts'
import { learnSecrets, say, step } from '../terminal.ts'
import { type Answer, askForAnswers, canAsk, confirm, givenAnswers } from './answers.ts'
import type { SetupOptions } from './command.ts'
import { configure, usualDirectory, verify } from './configure.ts'
import { replaceFile } from './files.ts'
import { packagesToAdd, pluginCommand } from './install.ts'
import { migrate } from './migration.ts'
import { PatchFile } from './patch-file.ts'
import { environmentWith, storeSecrets } from './secrets.ts'
import { predecessorsOf } from './target.ts'

/** With `installs` off, the profile's packages stay as they are. */
export async function prepare(
  site: Site,
  options: SetupOptions & { installs: boolean },
  tidy: RunOptions & { signal: AbortSignal },
): Promise<Answer[]> {
  const { profile, dsh } = site
  const homePatch = new PatchFile(profile.homePatchPath)
  // A broken file is refused before the long steps.
  readEntries(profile.patchPath)
  const packages = options.installs ? await packagesToAdd(site, options, tidy) : []
  if (packages.length > 0) {
    await step(`Installing into the profile "${profile.name}"`, () =>
      pluginCommand(site, ['add', '--', ...packages], tidy),
    )
  }

  const guides = await installedGuides(profile)
  learnSecrets(guides)
  const quiet = { ...tidy, env: { ...tidy.env, ...withoutSecrets(guides) } }
  const replaced = predecessorsOf(guides).filter(name => profile.bundles.includes(name))
  if (replaced.length > 0) {
    await step(`Removing ${replaced.join(', ')}`, () => pluginCommand(site, ['remove', ...replaced], quiet))
  }

  const patch = new PatchFile(profile.patchPath)
  const coreBefore = patch.configOf(CORE_ROW)
  const moved = migrate(patch, homePatch, guides)
  for (const line of moved) say(line)
  const answers = await gatherAnswers(site, options, guides, patch, moved.length + replaced.length > 0, tidy.signal)
  const defaults = await compose(dsh, profile, quiet, '--dump-default-config')
  const edited = configure(profile, patch, defaults.rows, answers, options.set)
  if (!isDeepStrictEqual(patch.configOf(CORE_ROW), coreBefore))
    refuseToInterrupt((await findWorker(profile.stateFolder))?.status)
  patch.save()
  verify(profile, patch, edited, (await compose(dsh, profile, quiet)).rows)

  await check(site, options, guides, answers, tidy.signal)
  await storeSecrets(site, answers, options.replaceSecrets === true, quiet)
  if (moved.length > 0) {
    const backup = join(profile.directory, 'cordis.patch.before-workhitch.yml')
    replaceFile(backup, patch.text)
    say(`The old settings are kept in ${backup}.`)
  }
  return answers
}

function refuseToInterrupt(status: Status | undefined): void {
  if (!status?.openRuns.some(run => run.state !== 'queued')) return
  throw new Problem(
    `a change of the row "${CORE_ROW}" would interrupt the runs under way`,
    'Run "workhitch drain" first',
  )
}

async function check(
  { edition, profile }: Site,
  { start, force }: SetupOptions,
  guides: InstalledGuide[],
  answers: Answer[],
  signal: AbortSignal,
): Promise<void> {
  const oneTime = withoutSecrets(guides, ['one-time'])
  const withheld = Object.keys(oneTime).flatMap(variable => {
    const answer = answers.find(({ field }) => field.variable === variable)
    return answer || !start ? { variable, fault: answer?.fault } : []
  })
  const env = { ...environmentWith(profile, answers), ...oneTime }
  const all = await step('Checking', () => examine(edition, profile, { signal, env, withheld, mayBeIdle: !start }))
  const findings = all.filter(finding => !finding.isLive)
  printFindings(findings)
  if (force || !hasFailure(findings)) return
  if (answers.some(answer => answer.isTyped) && (await confirm('A check has failed. Go on anyway?', signal))) return
  throw new Problem('a check has failed', 'Follow its remedy and run setup again, or pass --force')
}

async function gatherAnswers(
  site: Site,
  options: SetupOptions,
  guides: Guide[],
  patch: PatchFile,
  isSwitch: boolean,
  signal: AbortSignal,
): Promise<Answer[]> {
  const answers = await givenAnswers(guides, options.flagged)
  const unheard = Object.keys(options.flagged).find(
    variable => !answers.some(({ field }) => field.variable === variable),
  )
  if (unheard)
    throw new UsageError(`no plugin of this profile takes the flag for ${unheard}`, 'Add its plugin with --pick')

  // The working directory is always written down, so that the worker does not depend on where it is started.
  const folders = guides
    .filter(guide => !guide.title)
    .flatMap(guide => (guide.fields ?? []).flatMap(field => (field.kind === 'folder' ? { guide, field } : [])))
  const presentValue = (guide: Guide, key: string): unknown =>
    patch.configOf(guide.row)?.[key] ??
    (folders.some(folder => folder.guide === guide && folder.field.key === key) ? usualDirectory(site) : undefined)
  const isAllSaid = isSwitch || options.set.length > 0 || answers.some(({ guide }) => guide.title)
  if (canAsk && !isAllSaid) answers.push(...(await askForAnswers(guides, answers, presentValue, signal)))
  for (const { guide, field } of folders) {
    const isSet = patch.configOf(guide.row)?.[field.key] || answers.some(answer => answer.field === field)
    if (!isSet) answers.push({ guide, field, value: usualDirectory(site), isTyped: false })
  }
  return answers
}
