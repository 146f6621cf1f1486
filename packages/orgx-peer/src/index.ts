// The OrgX gateway as a Workhitch network: each dispatch is a run in a fresh session, and ends in a receipt.
import type { Context } from '@deepseek-ai/cordis'
import { rowId } from '@workhitch/dsh-host'
import { type Config, givenValues, isConfigured, workOf } from './config.ts'
import { INSTRUCTIONS } from './prompt.ts'
import type { RunData } from './run-data.ts'

export { Config } from './config.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    'orgx-peer': { configured: boolean }
  }
}

export const name = 'orgx-peer'
export const inject = ['workhitch', 'credentials']

export function apply(ctx: Context, config: Config): void {
  const id = rowId(ctx, name)
  const given = givenValues(ctx, config)
  const configured = isConfigured(ctx, given)
  ctx.provide(id, { configured })
  ctx.effect(() =>
    ctx.workhitch.register<RunData>({
      id,
      configured,
      ...workOf(config, given),
      instructions: INSTRUCTIONS,
      // Imported here, so that a profile without OrgX boots no slower.
      start: async network => (await import('./driver.ts')).startDriver(ctx, id, given, network),
    }),
  )
}
