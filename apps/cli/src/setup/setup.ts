// Installs, configures, checks and starts a worker. Until the checks have passed, every change can be taken back.
import { withoutSecrets } from '../composition.ts'
import { findWorker, Problem } from '../core.ts'
import { checkPnpm } from '../doctor/tools.ts'
import { findDsh, startWorker } from '../dsh.ts'
import type { Edition } from '../edition.ts'
import { interruptibly } from '../failures.ts'
import type { Site } from '../inside/visit.ts'
import type { Profile } from '../profile.ts'
import type { RunOptions } from '../programs.ts'
import { say } from '../terminal.ts'
import { givenAnswers } from './answers.ts'
import type { SetupOptions } from './command.ts'
import { snapshot } from './files.ts'
import { pluginCommand, removeUnusedTarballs } from './install.ts'
import { prepare } from './prepare.ts'
import { targetProfile } from './target.ts'

export async function setup(edition: Edition, options: SetupOptions): Promise<void> {
  // A wrong value is refused before anything is changed.
  await givenAnswers(edition.guides, options.flagged)
  const profile = await targetProfile(edition, options.profile)
  const worker = (await findWorker(profile.stateFolder))?.worker
  // A worker loads parts of its packages late, and would find them gone.
  if (worker && options.package.length + options.pick.length > 0) {
    throw new Problem('packages cannot be changed under a running worker', 'Run "workhitch drain" first')
  }
  const site = { edition, profile, dsh: findDsh(edition, profile, { isBesideWorker: worker !== undefined }) }

  const answers = await interruptibly(signal =>
    allOrNothing(site, tidy => prepare(site, { ...options, installs: !worker }, { ...tidy, signal })),
  )
  say(`The profile "${profile.name}" is set up, in ${profile.directory}.`)
  say(`To see how it fares: ${commandLine(edition, profile, 'status')}`)
  if (options.start && !worker) return startWorker(edition, profile, options.appArgs)

  if (worker) say(`Its worker (process ${worker.pid}) takes up the settings now. Its packages were not updated.`)
  else say(`To start it: ${commandLine(edition, profile, 'start')}`)
  for (const { field } of answers) {
    if (field.kind === 'one-time') say(`${field.variable} is not stored. Set it again for the next start.`)
  }
}

/** As it can be typed, since the command is seldom on the path. */
function commandLine({ checkout, name }: Edition, profile: Profile, command: string): string {
  const isInProfile = !checkout && profile.bundles.includes(name)
  if (isInProfile) return `dsh plugin --profile ${profile.name} exec workhitch ${command}`
  return `${checkout ? 'npx -y pnpm@12.31.0 ' : ''}workhitch ${command} --profile ${profile.name}`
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
    const hasOtherPackages = restore().includes(profile.manifestPath) && profile.exists
    const byHand = `To get its packages back, run "dsh plugin --profile ${profile.name} install".`
    await (hasOtherPackages ? pluginCommand(site, ['install'], tidy) : Promise.resolve()).then(
      () => say('The profile is as it was before.'),
      () => say(`The profile's files are as before. ${byHand}`),
    )
    throw error
  } finally {
    removeUnusedTarballs(profile)
  }
}
