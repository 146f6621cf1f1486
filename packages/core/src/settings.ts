// Resolves how one network's runs are carried out: its row first, then the core's, then the host.
import { realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { parse, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import Schema from '@deepseek-ai/schemastery'
import { currentProfile, launchVariable, permissionNames } from '@workhitch/dsh-host'
import { type Config, MAX_TIMER_MS } from './config.ts'
import { isWithin, realPath } from './fence/regions.ts'
import { checkKeys } from './keys.ts'
import type { NetworkDefinition } from './network.ts'
import { Problem } from './problem.ts'

export interface Settings {
  provider?: string
  model?: string
  /** Absolute, with links resolved. Unset where each run names its own. */
  cwd?: string
  permission: string
  remoteApprovals: boolean
  allowFrom?: Set<string>
  shareToolsOf: Set<string>
  maxRunningRuns: number
  maxRunMs: number
  maxRunTokens: number
  maxDailyTokens: number
  maxBotRunsInARow: number
}

/** People write one id or a comma-separated line as readily as a list, and YAML reads digits as a number. */
const Names = Schema.union([Schema.array(Schema.union([String, Number])), String, Number])

export const Row = Schema.object({
  provider: Schema.string(),
  model: Schema.string(),
  cwd: Schema.string(),
  permission: Schema.string().default('workspace-write'),
  remoteApprovals: Schema.boolean().default(true),
  allowFrom: Names,
  shareToolsOf: Names,
  maxRunningRuns: Schema.natural().min(1),
  maxRunMs: Schema.natural().min(1).max(MAX_TIMER_MS),
  maxRunTokens: Schema.natural().min(1),
  maxDailyTokens: Schema.natural().min(1),
  maxBotRunsInARow: Schema.natural(),
})

export function resolveSettings(
  ctx: Context,
  core: Config,
  definition: Pick<NetworkDefinition, 'settings' | 'givesEachRunItsCwd'>,
): Settings {
  const { settings, givesEachRunItsCwd } = definition
  checkKeys(core, settings, Object.keys(Row.dict ?? {}))
  const row = Row({ ...settings })
  const permission = row.permission.trim().toLowerCase()
  const presets = permissionNames(ctx)
  const preset = presets.find(name => name.toLowerCase() === permission)
  if (!preset)
    throw new Problem(`there is no permission preset "${permission}"`, `Set permission to one of ${presets.join(', ')}`)
  const cwd = firstSet(row.cwd, core.cwd, launchVariable(ctx, 'WORKHITCH_CWD')) ?? process.cwd()
  return {
    provider: firstSet(row.provider, core.provider),
    model: firstSet(row.model, core.model),
    cwd: givesEachRunItsCwd ? undefined : workingDirectory(cwd, currentProfile(ctx).home),
    permission: preset,
    remoteApprovals: row.remoteApprovals,
    // A key with nothing after it is an empty list, not an open door.
    allowFrom: settings.allowFrom === undefined ? undefined : namesIn(row.allowFrom),
    shareToolsOf: namesIn(row.shareToolsOf),
    maxRunningRuns: row.maxRunningRuns ?? core.maxRunningRuns,
    maxRunMs: row.maxRunMs ?? core.maxRunMs,
    maxRunTokens: row.maxRunTokens ?? core.maxRunTokens,
    maxDailyTokens: row.maxDailyTokens ?? core.maxDailyTokens,
    maxBotRunsInARow: row.maxBotRunsInARow ?? core.maxBotRunsInARow,
  }
}

/** Refuses the places where a sandbox that allows writes in the directory would protect nothing. */
export function workingDirectory(typed: string, dshHome: string): string {
  const remedy = "Set cwd on the network's row, or WORKHITCH_CWD, to a project folder"
  const path = resolve(typed.replace(/^~(?=$|[\\/])/, homedir()))
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Problem(`the working directory ${path} is not an existing folder`, remedy)
  }
  const cwd = realpathSync(path)
  const refuse = (place: string): never => {
    throw new Problem(`cwd must be set: the working directory ${cwd} is ${place}`, remedy)
  }
  if (cwd === parse(cwd).root) refuse('the root')
  if (cwd === realPath(homedir())) refuse("the user's home")
  if (isWithin(realPath(dshHome), cwd)) refuse('inside the DSH home')
  return cwd
}

function firstSet(...values: (string | undefined)[]): string | undefined {
  return values.map(value => value?.trim()).find(Boolean)
}

function namesIn(typed: string | number | (string | number)[] | undefined): Set<string> {
  const names = [typed ?? []].flat().flatMap(item => String(item).split(','))
  return new Set(names.map(name => name.trim()).filter(Boolean))
}
