// A VK community as a Workhitch network. Repeat the row under another id for another community.
import type { Context } from '@deepseek-ai/cordis'
import { rowId } from '@workhitch/dsh-kit'
import { type Config, describeRow, isConfigured } from './config.ts'
import { INSTRUCTIONS } from './prompt.ts'

export { Config } from './config.ts'

export const name = 'vk'
export const inject = ['workhitch', 'credentials']

export async function apply(ctx: Context, config: Config): Promise<void> {
  const row = describeRow(ctx, rowId(ctx, name), config)
  const configured = await isConfigured(ctx, row)
  if (configured) {
    // Not the driver's to declare: a local session has the tools even where this process takes no work.
    const { declareTools } = await import('./tools/declare.ts')
    await ctx.inject(['workhitchTaskTools'], scope => declareTools(scope, row))
  }
  ctx.effect(() =>
    ctx.workhitch.register<null, string>({
      id: row.id,
      configured,
      settings: row.given,
      instructions: INSTRUCTIONS,
      reportsOwnTurns: true,
      start: async network => (await import('./driver.ts')).startDriver(ctx, row, network),
    }),
  )
}
