// The flags of `setup`. Those of the networks come from their guides.
import type { Field } from '@workhitch/dsh-core'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { Edition } from '../edition.ts'

export const APP_ARGUMENTS = [
  '[app-args...]',
  "after --: arguments for the profile's app, such as --port for web",
] as const

export interface SetupOptions {
  profile?: string
  package: string[]
  pick: string[]
  set: { row: string; path: string[]; value: string }[]
  start: boolean
  force?: boolean
  replaceSecrets?: boolean
  /** What the networks' flags say, by the variable that each stands for. */
  flagged: Record<string, string>
  appArgs: string[]
}

export function addSetupCommand(program: Command, edition: Edition): void {
  const command = program
    .command('setup')
    .description('install, configure, check and start a worker')
    .argument(...APP_ARGUMENTS)
    .addOption(
      repeatable('--package <spec>', 'install this tarball, folder or package instead; repeatable', spec => [spec]),
    )
    .addOption(
      repeatable('--pick <names>', 'install single plugins instead, such as core,bcn-transport,bcn', pickedNames),
    )
    .addOption(repeatable('--set <row.key=value>', 'set any other key; repeatable', setting))
    .option('--no-start', 'do not start the worker')
    .option('--force', 'go on although a check fails')
    .option('--replace-secrets', 'overwrite stored credentials with those in the environment')

  const fields = edition.guides.flatMap(({ title, fields: own = [] }) => own.map(field => ({ ...field, title })))
  const flags = fields.flatMap(field => {
    if (!('flag' in field) || !field.flag) return []
    const option = new Option(field.flag, `${field.label} (or ${field.variable})`).helpGroup(
      `${field.title ?? 'Worker'}:`,
    )
    command.addOption(option)
    return { variable: field.variable, attribute: option.attributeName() }
  })
  command.addHelpText('after', secretsHelp(fields))

  command.action(async (appArgs: string[]) => {
    const options = command.optsWithGlobals<SetupOptions & Record<string, string | true | undefined>>()
    const given = flags.flatMap(({ variable, attribute }) => {
      const value = options[attribute]
      return value === undefined ? [] : [[variable, value === true ? '1' : value]]
    })
    const flagged = Object.fromEntries(given) as Record<string, string>
    await (await import('./setup.ts')).setup(edition, { ...options, flagged, appArgs })
  })
}

function repeatable<Item>(flags: string, description: string, parse: (typed: string) => Item[]): Option {
  const option = new Option(flags, description).argParser((typed, earlier: Item[]) => [
    ...earlier,
    ...parse(typed.trim()),
  ])
  return option.default([], 'none')
}

function pickedNames(typed: string): string[] {
  const names = typed
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
  if (names.length > 0 && names.every(name => /^[a-z][a-z\d-]*$/.test(name))) return names
  throw new InvalidArgumentError('Name plugins as in core,bcn-transport,bcn.')
}

function setting(typed: string): SetupOptions['set'] {
  const [, row, keys, value] = /^([\w-]+)\.([\w.]+?)\s*=(.*)$/s.exec(typed) ?? []
  if (row && keys) return [{ row, path: keys.split('.'), value: value ?? '' }]
  throw new InvalidArgumentError('Write it as in workhitch.maxRunningRuns=4.')
}

function secretsHelp(fields: Field[]): string {
  const secrets = fields.filter(({ kind }) => kind === 'secret' || kind === 'one-time')
  const lines = secrets.map(({ variable, label }) => `  ${variable.padEnd(27)}${label}`)
  return `\nSecrets have no flags. They come from a prompt, or from the environment:\n${lines.join('\n')}\n\nIn a terminal, and with no network given, setup asks for all that it needs.`
}
