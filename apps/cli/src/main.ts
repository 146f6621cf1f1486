// The `workhitch` command. It knows no network: the package that carries it hands in the guides.
// What a command needs beyond its flags is imported when it runs, so that `status` starts quickly.
import type { Guide } from '@workhitch/dsh-core'
import { describeError, sentence } from '@workhitch/dsh-link'
import { Command, CommanderError, Option } from 'commander'
import { findWorker, Problem } from './core.ts'
import { hasFailure } from './doctor/finding.ts'
import { startWorker } from './dsh.ts'
import { type Edition, editionOf } from './edition.ts'
import { EXIT, exitCodeOf, interruptibly } from './failures.ts'
import { returnToTypedDirectory } from './launch.ts'
import { addOperatingCommands, wholeNumber } from './operate/commands.ts'
import { chooseProfile, DEFAULT_PROFILE, type Profile } from './profile.ts'
import { type Manager, printService } from './service.ts'
import { addSetupCommand, APP_ARGUMENTS } from './setup/command.ts'
import { learnSecrets, plain, printJson, say, step } from './terminal.ts'

/** `bin` is the path of the script that calls this. */
export async function main(bin: string, guides: Guide[]): Promise<void> {
  try {
    const edition = editionOf(bin, guides)
    learnSecrets(guides)
    returnToTypedDirectory(edition.checkout)
    // pnpm passes on the "--" that people put before a script's arguments.
    const args = process.argv.slice(process.argv[2] === '--' ? 3 : 2)
    await programOf(edition).parseAsync(args, { from: 'user' })
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.usage
    else {
      say(
        `workhitch: ${describeError(error).replace(/\.?$/, '.')} ${error instanceof Problem ? sentence(error.remedy) : ''}`.trim(),
      )
      process.exitCode = exitCodeOf(error)
    }
  }
}

function programOf(edition: Edition): Command {
  const program = new Command('workhitch')
    .description('Sets up, examines and operates a Workhitch worker.')
    .version(edition.version)
    .option('--profile <name>', `the DSH profile (default: ${DEFAULT_PROFILE}, or the only one that has Workhitch)`)
    .option('--json', 'print the report of doctor, status, runs or outbox as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(`${plain(text).trim()}\n`) })
    .addHelpText('after', '\nExit codes: 0 all is well, 1 a failure, 2 wrong usage, 3 the worker is not running.')
    .exitOverride()
  const profile = (): Profile => chooseProfile(program.opts<{ profile?: string }>().profile)

  addSetupCommand(program, edition)

  program
    .command('start')
    .description('run the worker in this terminal')
    .argument(...APP_ARGUMENTS)
    .action(async (appArgs: string[]) => {
      const chosen = profile().existing()
      const found = await findWorker(chosen.stateFolder)
      if (found)
        throw new Problem(
          `a worker already runs in this profile, as process ${found.worker.pid}`,
          'Stop it with "workhitch drain"',
        )
      await startWorker(edition, chosen, appArgs)
    })

  program
    .command('doctor')
    .description('check all that the worker needs, without taking work')
    .action(async () => {
      const { examine, printFindings } = await import('./doctor/doctor.ts')
      const chosen = profile()
      const findings = await interruptibly(signal =>
        step(`Examining the profile "${chosen.name}"`, () => examine(edition, chosen, { signal })),
      )
      const isHealthy = !hasFailure(findings)
      if (program.opts().json) printJson({ profile: chosen.name, isHealthy, findings })
      else printFindings(findings)
      if (!isHealthy) process.exitCode = EXIT.failed
    })

  addOperatingCommands(program, profile)

  program
    .command('login')
    .description('sign in to a network in the browser')
    .argument('<network>', edition.guides.flatMap(guide => guide.login ?? []).join(', '))
    .option('--port <port>', 'the loopback port to which the browser returns, 0 for any', wholeNumber(0, 65_535), 0)
    .option('--no-open', 'only print the address of the sign-in page')
    .action(async (network: string, options: { port: number; open: boolean }) =>
      (await import('./login.ts')).login(edition, profile(), network, options),
    )

  program
    .command('service')
    .description('print a systemd or launchd unit for the worker')
    .addOption(
      new Option('--for <manager>')
        .choices(['systemd', 'launchd'])
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .argument(...APP_ARGUMENTS)
    .action((appArgs: string[], options: { for: Manager }) => printService(edition, profile(), options.for, appArgs))
  return program
}
