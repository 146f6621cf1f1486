// An AgentRQ workspace as a Workhitch network. Repeat the row under another id for another workspace.
import type { Context } from '@deepseek-ai/cordis'
import { isOneShot, onCredentialChange } from '@workhitch/dsh-host'
import { type Config, describeRow } from './config.ts'
import type { Outgoing, RunData } from './outgoing.ts'
import { INSTRUCTIONS } from './prompt.ts'

export { Config } from './config.ts'

export const name = 'agentrq'
export const inject = ['workhitch', 'credentials', 'tools', 'systemPrompt']

export async function apply(ctx: Context, config: Config): Promise<void> {
  const row = describeRow(ctx, config)
  const register = (): unknown =>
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
  register()
  if (!row.isConfigured) return
  // A new registration takes the old one's place.
  onCredentialChange(ctx, credential => {
    if (credential === row.given.urlRef) register()
  })
  const { toolPrefix, autopullTool, section } = row
  ctx.effect(() =>
    ctx.workhitch.reserve({ network: row.id, toolPrefixes: [toolPrefix, autopullTool], sections: [section] }),
  )
  if (isOneShot(ctx)) await (await import('./one-shot.ts')).lendTools(ctx, row)
}
