// Avernet BCN as a Workhitch network. The connection is the transport row's, and the runs are the core's.
import type { Context } from '@deepseek-ai/cordis'
import type { BcnTransport } from '@workhitch/dsh-bcn-transport'
import type { NetworkDefinition } from '@workhitch/dsh-core'
import { rowId, typedValues } from '@workhitch/dsh-host'
import { type Config, misplacedKey, noTransport, transportIdOf } from './config.ts'
import { INSTRUCTIONS } from './prompt.ts'
import type { RunData } from './run-data.ts'

export { Config } from './config.ts'

export const name = 'bcn'
export const inject = ['workhitch']

export function apply(ctx: Context, config: Config): void {
  const id = rowId(ctx, name)
  const transportId = transportIdOf(config)

  const definition = (transport: BcnTransport | undefined): NetworkDefinition<RunData> => ({
    id,
    configured: (transport?.configured ?? true) || misplacedKey(config) !== undefined,
    settings: config,
    instructions: INSTRUCTIONS,
    liveText: typedValues(config).liveText === true,
    async start(network) {
      if (!transport) throw noTransport(id, transportId)
      // Imported here, so that a profile without a Bot boots no slower.
      const { checkRow } = await import('./settings.ts')
      checkRow(id, config)
      return (await import('./driver.ts')).startDriver(ctx, id, transport, network)
    },
  })

  // Stands until the transport appears and takes its place, so that a missing row is reported.
  ctx.effect(() => ctx.workhitch.register(definition(undefined)))
  ctx.inject([transportId], scope => {
    scope.effect(() => scope.workhitch.register(definition(scope.get(transportId) as BcnTransport)))
  })
}
