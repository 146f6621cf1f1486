import type { Context } from '@deepseek-ai/cordis'
import { rowId } from '@workhitch/dsh-host'
import { Config } from './config.ts'
import type { BcnTransport } from './service.ts'
import { createTransport } from './transport.ts'

export type * from './service.ts'
export { Config }

declare module '@deepseek-ai/cordis' {
  interface Context {
    'bcn-transport': BcnTransport
  }
}

export const name = 'bcn-transport'
export const inject = ['credentials']

export function apply(ctx: Context, config: Config): void {
  const row = rowId(ctx, name)
  const transport = createTransport(ctx, row, config)
  ctx.effect(() => () => transport.close())
  ctx.provide(row, transport)
}
