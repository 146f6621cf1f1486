// Installs, configures, checks and starts a worker. Until the checks have passed, every change can be taken back.
import { join } from 'node:path'
import type { Guide } from '@workhitch/dsh-core'
import { executingProfile } from '@workhitch/dsh-host/command'
import { compose, installedGuides, withoutSecrets } from '../composition.ts'
import { findWorker, Problem } from '../core.ts'
import { examine, printFindings } from '../doctor/doctor.ts'
import { hasFailure } from '../doctor/finding.ts'
import { checkPnpm } from '../doctor/tools.ts'
import { findDsh, startWorker } from '../dsh.ts'
import type { Edition } from '../edition.ts'
import { interruptibly, UsageError } from '../failures.ts'
import type { Site } from '../inside/visit.ts'
import { readEntries } from '../patch-text.ts'
import { chooseProfile, Profile, profilesWith } from '../profile.ts'
import type { RunOptions } from '../programs.ts'
import { learnSecrets, say, step } from '../terminal.ts'
import { type Answer, askForAnswers, canAsk, choose, confirm, givenAnswers } from './answers.ts'
import type { SetupOptions } from './command.ts'
import { configure, usualDirectory, verify } from './configure.ts'
import { replaceFile, snapshot } from './files.ts'
import { packagesToAdd, pluginCommand, removeUnusedTarballs } from './install.ts'
import { migrate } from './migration.ts'
import { PatchFile } from './patch-file.ts'
import { environmentWith, storeSecrets } from './secrets.ts'

export async function setup(edition: Edition, options: SetupOptions): Promise<void> {
  // A wrong value is refused before anything is changed.
  await givenAnswers(edition.guides, options.flagged)
  const profile = await targetProfile(edition, options.profile)
  const running = await findWorker(profile.stateFolder)
  const site = { edition, profile, dsh: findDsh(edition, profile, { isBesideWorker: running !== undefined }) }

  const answers = await interruptibly(signal => allOrNothing(site, tidy => prepare(site, options, { ...tidy, signal })))
  say(`The profile "${profile.name}" is set up, in ${profile.directory}.`)
  say(`To see how it fares: ${commandLine(edition, profile, 'status')}`)
  if (options.start && !running) return startWorker(edition, profile, options.appArgs)

  if (running)
    say(`Its worker (process ${running.worker.pid}) takes up the settings now, and new packages at its next start.`)
  else say(`To start it: ${commandLine(edition, profile, 'start')}`)
  for (const { field } of answers)
    if (field.kind === 'one-time') say(`${field.variable} is not stored. Set it again for that start.`)
}

/** As it can be typed, since the command is seldom on the path. */
function commandLine({ checkout, name }: Edition, profile: Profile, command: string): string {
  if (!checkout && profile.bundles.includes(name))
    return `dsh plugin --profile ${profile.name} exec workhitch ${command}`
  return `${checkout ? 'npx -y pnpm@12.31.0 ' : ''}workhitch ${command} --profile ${profile.name}`
}

/** Two plugins on one account would take each other's work, so a profile with a predecessor is not passed over. */
async function targetProfile({ guides }: Edition, typed: string | undefined): Promise<Profile> {
  const profile = chooseProfile(typed)
  const elsewhere = profilesWith(bundle => predecessorsOf(guides).includes(bundle)).filter(
    name => name !== profile.name,
  )
  if (elsewhere.length === 0) return profile
  const found = `a plugin that Workhitch replaces is in the profile ${elsewhere.join(', and in ')}`
  if (typed !== undefined || executingProfile() || profile.exists) {
    say(`Note: ${found}. Do not run both on one account.`)
    return profile
  }
  if (!canAsk)
    throw new UsageError(
      found,
      `Pass --profile ${elsewhere[0]} to switch it over, or --profile ${profile.name} to leave it alone`,
    )
  const switches = elsewhere.map(name => ({ value: name, label: `Switch "${name}" over, with its settings` }))
  return new Profile(
    await choose(`Note: ${found}.`, [
      ...switches,
      { value: profile.name, label: `Leave it alone, and make the profile "${profile.name}"` },
    ]),
  )
}

function predecessorsOf(guides: Guide[]): string[] {
  return guides.flatMap(guide => guide.replaces?.package ?? [])
}

async function allOrNothing<Result>(site: Site, change: (tidy: RunOptions) => Promise<Result>): Promise<Result> {
  const { edition, profile } = site
  const restore = snapshot(profile)
  const tidy = { env: withoutSecrets(edition.guides) }
  const pnpm = await checkPnpm(tidy)
  if (pnpm.remedy) throw new Problem(`pnpm is needed, but ${pnpm.detail}`, pnpm.remedy)
  try {
    return await change(tidy)
  } catch (error) {
    restore()
    const reinstalled = profile.exists ? pluginCommand(site, ['install'], tidy) : Promise.resolve()
    await reinstalled.then(
      () => say('The profile is as it was before.'),
      () =>
        say(
          `The profile's files are as before. To get its packages back, run "dsh plugin --profile ${profile.name} install".`,
        ),
    )
    throw error
  } finally {
    removeUnusedTarballs(profile)
  }
}

async function prepare(
  site: Site,
  options: SetupOptions,
  tidy: RunOptions & { signal: AbortSignal },
): Promise<Answer[]> {
  const { edition, profile, dsh } = site
  const homePatch = new PatchFile(profile.homePatchPath)
  // A broken file is refused before the long steps.
  readEntries(profile.patchPath)
  const packages = await packagesToAdd(site, options, tidy)
  if (packages.length > 0)
    await step(`Installing into the profile "${profile.name}"`, () =>
      pluginCommand(site, ['add', '--', ...packages], tidy),
    )

  const guides = await installedGuides(profile)
  learnSecrets(guides)
  const quiet = { ...tidy, env: { ...tidy.env, ...withoutSecrets(guides) } }
  const replaced = predecessorsOf(guides).filter(name => profile.bundles.includes(name))
  if (replaced.length > 0)
    await step(`Removing ${replaced.join(', ')}`, () => pluginCommand(site, ['remove', ...replaced], quiet))

  const patch = new PatchFile(profile.patchPath)
  const moved = migrate(patch, homePatch, guides)
  for (const line of moved) say(line)
  const answers = await gatherAnswers(site, options, guides, patch, moved.length + replaced.length > 0)
  const defaults = await compose(dsh, profile, quiet, '--dump-default-config')
  const edited = configure(profile, patch, defaults.rows, answers, options.set)
  patch.save()
  verify(profile, patch, edited, (await compose(dsh, profile, quiet)).rows)

  const oneTime = withoutSecrets(guides, ['one-time'])
  const withheld = Object.keys(oneTime).flatMap(variable => {
    const answer = answers.find(({ field }) => field.variable === variable)
    return answer || !options.start ? { variable, fault: answer?.fault } : []
  })
  const env = { ...environmentWith(profile, answers), ...oneTime }
  const findings = await step('Checking', () =>
    examine(edition, profile, { signal: tidy.signal, env, withheld, mayBeIdle: !options.start }),
  )
  const aboutSettings = findings.filter(finding => !finding.isLive)
  printFindings(aboutSettings)
  if (
    hasFailure(aboutSettings) &&
    !options.force &&
    !(answers.some(answer => answer.isTyped) && (await confirm('A check has failed. Go on anyway?')))
  ) {
    throw new Problem('a check has failed', 'Follow its remedy and run setup again, or pass --force')
  }

  await storeSecrets(site, answers, options.replaceSecrets === true, quiet)
  if (moved.length > 0) {
    const backup = join(profile.directory, 'cordis.patch.before-workhitch.yml')
    replaceFile(backup, patch.text)
    say(`The old settings are kept in ${backup}.`)
  }
  return answers
}

async function gatherAnswers(
  site: Site,
  options: SetupOptions,
  guides: Guide[],
  patch: PatchFile,
  isSwitch: boolean,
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
  if (canAsk && !isAllSaid) answers.push(...(await askForAnswers(guides, answers, presentValue)))
  for (const { guide, field } of folders) {
    const isSet = patch.configOf(guide.row)?.[field.key] || answers.some(answer => answer.field === field)
    if (!isSet) answers.push({ guide, field, value: usualDirectory(site), isTyped: false })
  }
  return answers
}
