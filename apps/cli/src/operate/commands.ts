// The commands that read and steer a worker.
import type { RunQuery } from '@workhitch/dsh-core'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { EXIT } from '../failures.ts'
import type { Profile } from '../profile.ts'
import { printJson, say } from '../terminal.ts'
import { printOutbox, printRun, printRuns, printStatus } from './views.ts'
import { drain, findRun, read, running } from './worker.ts'

const MAX_LIMIT = 1000
const RUN_STATES = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled', 'interrupted']
const RUN_ARGUMENT = ['<run>', "its number, or the network's id for it"] as const

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (typed: string) => number {
  return typed => {
    const value = /^\s*\d+\s*$/.test(typed) ? Number(typed) : NaN
    if (value >= min && value <= max) return value
    throw new InvalidArgumentError(
      max < Number.MAX_SAFE_INTEGER ? `It must be a number from ${min} to ${max}.` : 'It must be a number.',
    )
  }
}

export function addOperatingCommands(program: Command, profile: () => Profile): void {
  const show = <Value>(value: Value, asText: (value: Value) => void): void =>
    program.opts().json ? printJson(value) : asText(value)
  const limit = (initial: number): Option =>
    new Option('-n, --limit <count>', 'how many to list').argParser(wholeNumber(1, MAX_LIMIT)).default(initial)

  program
    .command('status')
    .description('show each link, and the runs under way')
    .action(async () => {
      const status = await read(profile(), 'status')
      show(status, printStatus)
      if (!status.isHealthy) process.exitCode = status.state === 'stopped' ? EXIT.stopped : EXIT.failed
    })

  const runs = program.command('runs').description('list runs, or show one')
  runs
    .command('list', { isDefault: true })
    .description('list runs, newest first')
    .option('--network <id>', 'only those of this network')
    .addOption(new Option('--state <state>', 'only those in this state').choices(RUN_STATES))
    .addOption(limit(20))
    .action(async (query: RunQuery) => show(await read(profile(), 'runs', query), printRuns))
  runs
    .command('show')
    .description("show a run's timeline, tokens and delivery")
    .argument(...RUN_ARGUMENT)
    .action(async (typed: string) => show(await findRun(profile(), typed), printRun))

  program
    .command('cancel')
    .description('end a run, and tell its sender')
    .argument(...RUN_ARGUMENT)
    .action(async (typed: string) => {
      const worker = await running(profile())
      const { number } = await findRun(profile(), typed)
      await worker.call('cancel', number)
      say(`Cancelled run ${number}.`)
    })

  for (const [control, description, done] of [
    ['pause', 'go on accepting work, but start none', 'Paused'],
    ['resume', 'start queued work again', 'Resumed'],
  ] as const) {
    program
      .command(control)
      .description(description)
      .argument('[network]', 'its id (default: all)')
      .action(async (network?: string) => {
        await (await running(profile())).call(control, network?.trim())
        say(`${done} ${network ?? 'every network'}.`)
      })
  }

  program
    .command('drain')
    .description('finish the runs under way, then exit')
    .option('--no-wait', 'return at once')
    .action((options: { wait: boolean }) => drain(profile(), options))

  const outbox = program.command('outbox').description('list, retry or drop undelivered messages')
  outbox
    .command('list', { isDefault: true })
    .description('list them, oldest first')
    .addOption(limit(MAX_LIMIT))
    .action(async (options: { limit: number }) => show(await read(profile(), 'outbox', options.limit), printOutbox))
  for (const [name, control, description, done] of [
    ['retry', 'retryDelivery', 'send an entry again now', 'Retrying'],
    ['drop', 'dropDelivery', 'give an entry up for good', 'Dropped'],
  ] as const) {
    outbox
      .command(name)
      .description(description)
      .argument('<entry>', 'its number', wholeNumber(1))
      .action(async (entry: number) => {
        await (await running(profile())).call(control, entry)
        say(`${done} entry ${entry}.`)
      })
  }
}
