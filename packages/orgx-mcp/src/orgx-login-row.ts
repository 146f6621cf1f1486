// The row with which `orgx-deepseek-harness-login` reaches DSH's credential store. It signs in and ends the process.
import type { Context } from '@deepseek-ai/cordis'
import { exitWithCommand, requestExit, readCredential, whenBooted } from '@workhitch/dsh-host'
import { describeError } from '@workhitch/dsh-link'
import open from 'open'
import { ACCESS_TOKEN, type Config } from './config.ts'
import { signIn } from './sign-in.ts'

export interface LoginConfig {
  /** As on the `orgx-mcp` row. */
  config: Config
  port: number
  opensBrowser: boolean
}

export const name = 'orgx-login'
export const inject = ['credentials']

export function apply(ctx: Context, config: LoginConfig): void {
  exitWithCommand(ctx, 1)
  const unloading = new AbortController()
  ctx.effect(() => () => unloading.abort())
  login(ctx, config, unloading.signal).then(
    () => requestExit(ctx, 0),
    (error: unknown) => {
      if (unloading.signal.aborted) return
      console.error('Could not sign in to OrgX: %s', describeError(error))
      requestExit(ctx, 1)
    },
  )
}

export async function login(
  ctx: Context,
  { config, port, opensBrowser }: LoginConfig,
  signal: AbortSignal,
): Promise<void> {
  async function openBrowser(page: URL): Promise<void> {
    console.error('Sign in to OrgX in your browser:\n%s', page.href)
    // Without a browser on this machine, the printed address serves.
    const opener = opensBrowser ? await open(page.href).catch(() => undefined) : undefined
    opener?.on('error', () => {})
  }
  await whenBooted(ctx)
  await signIn(ctx, { config, port, signal, openBrowser })
  console.error('Signed in to OrgX.')
  if (await readCredential(ctx, ACCESS_TOKEN)) console.error('Unset %s, which is used before a sign-in.', ACCESS_TOKEN)
}
