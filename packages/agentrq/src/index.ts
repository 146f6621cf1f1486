// An AgentRQ workspace as a Workhitch network. Repeat the row under another id for another workspace.
import type { Context } from '@deepseek-ai/cordis'
import { isOneShot } from '@workhitch/dsh-host'
import { type Config, describeRow } from './config.ts'
import type { Outgoing, RunData } from './outgoing.ts'
import { INSTRUCTIONS } from './prompt.ts'

export { Config } from './config.ts'

export const name = 'agentrq'
export const inject = ['workhitch', 'tools', 'systemPrompt']

export async function apply(ctx: Context, config: Config): Promise<void> {
  const row = describeRow(ctx, config)
  ctx.effect(() =>
    ctx.workhitch.register<RunData, Outgoing>({
      id: row.id,
      configured: row.isConfigured,
      settings: { ...config, maxRunningRuns: row.maxRunningRuns },
      instructions: INSTRUCTIONS,
      reportsOwnTurns: true,
      // Imported here, so that a profile without a workspace boots no slower.
      start: async network => (await import('./driver.ts')).startDriver(ctx, row, network),
    }),
  )
  if (!row.isConfigured) return
  const { toolPrefix, autopullTool, section } = row
  ctx.effect(() =>
    ctx.workhitch.reserve({ network: row.id, toolPrefixes: [toolPrefix, autopullTool], sections: [section] }),
  )
  if (isOneShot(ctx)) await (await import('./one-shot.ts')).lendTools(ctx, row)
}
