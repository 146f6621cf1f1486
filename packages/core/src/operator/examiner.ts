// The core's part of `workhitch doctor`: the journal, and each network's directory, fence and model.
import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { currentProfile, deepSeekAccount, readCredential, requestedModel, sandboxRunner } from '@workhitch/dsh-host'
import { withDeadline } from '@workhitch/dsh-link'
import type { Config } from '../config.ts'
import { layoutOf } from '../fence/fence.ts'
import { withFenceNotice } from '../fence/notice.ts'
import { probeFence } from '../fence/probe.ts'
import { Database } from '../journal/database.ts'
import { JOURNAL_FILE } from '../journal/journal.ts'
import { Problem } from '../problem.ts'
import { resolveSettings, type Settings } from '../settings.ts'
import type { Exam, Verdict } from './guide.ts'
import { stateFolder } from './state-folder.ts'

const PROVIDER_TIMEOUT_MS = 10_000

export async function check(exam: Exam<Config>): Promise<void> {
  const { ctx, config, profile } = exam
  await exam.check('journal', 'Let this user write there', () => checkJournal(stateFolder(profile), profile.home))

  const models = new Map<string, string>()
  const networks: Settings[] = []
  for (const row of exam.others) {
    const work = await row.work()
    if (!work) continue
    await exam.check(`${row.id} directory`, `Correct the config of the row "${row.id}"`, () => {
      const settings = resolveSettings(ctx, config, work)
      const { provider, model } = requestedModel(ctx, settings)
      models.set(`${model} of ${provider}`, provider)
      networks.push(settings)
      return checkDirectory(settings)
    })
  }
  if (networks.length > 0)
    await exam.check('fence', 'Correct the key fence on the row "workhitch"', () => checkFence(exam, networks))
  for (const [name, provider] of models) {
    await exam.check('model', 'Check the network, and DEEPSEEK_BASE_URL if it is set', () =>
      checkProvider(ctx, exam, name, provider),
    )
  }
}

function checkJournal(folder: string, home: string): Verdict {
  const path = join(folder, JOURNAL_FILE)
  for (const place of [home, folder, path]) if (existsSync(place)) accessSync(place, constants.W_OK)
  if (!existsSync(path)) return 'none yet: the first start makes it'
  const database = new Database(path, { readOnly: true })
  try {
    const fault = database.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check
    if (fault !== 'ok')
      throw new Problem(`${path} is damaged: ${fault}`, 'Stop the worker, and restore the file or move it away')
    return `${path} is sound, at ${(statSync(path).size / 2 ** 20).toFixed(1)} MiB`
  } finally {
    database.close()
  }
}

function checkDirectory({ cwd, permission }: Settings): Verdict {
  if (cwd === undefined) return `each run names its own, with ${permission}`
  accessSync(cwd, permission === 'read-only' ? constants.R_OK : constants.W_OK)
  return `${cwd}, with ${permission}`
}

/** A worker without a fence still works, within limits, so that is a warning. */
async function checkFence({ ctx, config }: Exam<Config>, networks: Settings[]): Promise<Verdict> {
  const { home, name } = currentProfile(ctx)
  const site = { layout: layoutOf(ctx, config.fence), folder: join(home, 'profiles', name) }
  const mechanisms = new Set<string>()
  for (const { cwd: workspace, permission } of networks) {
    const { verdict } = await probeFence({ ...site, workspace, runner: root => sandboxRunner(ctx, root) })
    const { cause, remedy } = withFenceNotice({ state: 'ready' }, verdict, config.fence, permission)
    if (cause && remedy) return { warning: cause, remedy }
    mechanisms.add(verdict.mechanism)
  }
  if (networks.every(({ permission }) => permission !== 'danger-full-access'))
    return `holds, by ${[...mechanisms].join(' and ')}`
  return { warning: 'a network with danger-full-access is not fenced', remedy: 'Set its permission to workspace-write' }
}

/** It asks for the balance, which costs no tokens, by the route that model calls take. */
async function checkProvider(ctx: Context, { addSecret }: Exam, name: string, provider: string): Promise<Verdict> {
  const account = deepSeekAccount(ctx, provider)
  if (!account)
    return {
      warning: `${name} was not tried, as only DeepSeek's keys can be`,
      remedy: 'Send the worker a message to try it',
    }
  const { baseUrl, keyName } = account
  const key = await readCredential(ctx, keyName)
  const remedy = `Put a valid key in ${keyName}, and run "workhitch setup --replace-secrets"`
  if (!key)
    throw new Problem(
      `${keyName} is not set, so ${name} cannot be used`,
      `Give it to "workhitch setup", in that variable or at its prompt`,
    )
  addSecret(key)
  return withDeadline({ from: 'the model provider', timeoutMs: PROVIDER_TIMEOUT_MS }, async signal => {
    const init = { headers: { authorization: `Bearer ${key}` }, redirect: 'manual', signal } as const
    const response = await fetch(`${baseUrl.replace(/\/$/, '')}/user/balance`, init)
    const balance = (await response.json().catch(() => undefined)) as { is_available?: boolean } | undefined
    if (response.status === 401 || response.status === 403) throw new Problem(`the provider refuses ${keyName}`, remedy)
    if (response.status === 402 || balance?.is_available === false)
      throw new Problem('the provider reports no balance', 'Top up the account')
    if (balance?.is_available) return `${name}; the provider accepts the key`
    return {
      warning: `${name}: the provider answers HTTP ${response.status} to a balance request, so the key is untried`,
      remedy: 'Send the worker a message to try it',
    }
  })
}
