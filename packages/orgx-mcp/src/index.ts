// OrgX's MCP tools, for every agent of the profile. It needs no other Workhitch plugin.
import type { Context } from '@deepseek-ai/cordis'
import { isOneShot, rowId } from '@workhitch/dsh-host'
import type { Config } from './config.ts'
import type { SignInOptions } from './sign-in.ts'
import { Supervisor } from './supervisor.ts'

export { Config } from './config.ts'
export type * from './service.ts'
export type { SignInOptions }

export const name = 'orgx-mcp'
export const inject = ['credentials', 'systemPrompt', 'tools']

export async function apply(ctx: Context, config: Config): Promise<void> {
  const supervisor = new Supervisor(ctx, rowId(ctx, name), config)
  ctx.effect(() => () => supervisor.stop())
  ctx.provide('orgx-mcp', supervisor)
  if (isOneShot(ctx)) await supervisor.startOrExit()
  else supervisor.startAfterBoot()
}

/** Signs in through a browser, and stores the grant. Every running DSH of this home takes it up. */
export async function signIn(ctx: Context, options: SignInOptions): Promise<void> {
  await (await import('./sign-in.ts')).signIn(ctx, options)
}
