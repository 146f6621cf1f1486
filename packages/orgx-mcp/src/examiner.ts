// This row's part of `workhitch doctor` and `workhitch login`. A check refreshes no sign-in.
import type { Exam, LoginOptions, Verdict } from '@workhitch/dsh-core'
import { readCredential } from '@workhitch/dsh-host'
import { McpClient, McpError } from '@workhitch/dsh-mcp-bridge'
import { ACCESS_TOKEN, type Config, givenValues, hasCredential } from './config.ts'
import { readGrant } from './grant.ts'
import { CHECK_THE_SERVER, CLIENT } from './mcp-link.ts'
import { login as signInAloud } from './orgx-login-row.ts'
import { resolveSettings, type Settings } from './settings.ts'
import { Tokens } from './tokens.ts'

/** A token that is due this soon might be due by the time it is used. */
const MARGIN_MS = 60_000

export async function isOn({ ctx, config }: Exam<Config>): Promise<boolean> {
  const { optional, url } = givenValues(ctx, config)
  return optional !== true || url !== undefined || hasCredential(ctx)
}

export async function check(exam: Exam<Config>): Promise<void> {
  const settings = resolveSettings(exam.ctx, exam.id, exam.config)
  await exam.check('server', CHECK_THE_SERVER, () => checkServer(exam, settings))
}

export function login({ ctx, config }: Exam<Config>, { port, opensBrowser, signal }: LoginOptions): Promise<void> {
  return signInAloud(ctx, { config, port, opensBrowser }, signal)
}

async function checkServer({ ctx, addSecret }: Exam, settings: Settings): Promise<Verdict> {
  const { host, origin } = settings.url
  // The sign-in needs this row's address, so `setup` must be able to pass without one.
  if (!(await hasCredential(ctx)))
    return { warning: `nobody has signed in to ${host}`, remedy: 'Run "workhitch login orgx"' }
  const grant = (await readCredential(ctx, ACCESS_TOKEN)) ? undefined : await readGrant(ctx)
  if (grant?.server === origin && grant.refreshAtMs < Date.now() + MARGIN_MS) {
    return `a sign-in to ${host} is stored; it is untried, as the worker must refresh it first`
  }
  const tokens = new Tokens(ctx, settings, addSecret)
  let toolCount = 0
  const client = new McpClient({
    ...settings,
    ...CLIENT,
    token: { current: () => tokens.current() },
    onCatalog: ({ tools }) => void (toolCount = tools.length),
  })
  try {
    await client.connect()
    return `${host} accepts the token, and offers ${toolCount} tools`
  } catch (error) {
    const isRefused = error instanceof McpError && !error.remedy && ['unauthorized', 'forbidden'].includes(error.reason)
    throw isRefused ? tokens.explainRefusal(error) : error
  } finally {
    await client.close()
  }
}
