import { typedValues } from '@workhitch/dsh-host'
import { LinkError } from '@workhitch/dsh-link'
import { parseRow } from '@workhitch/dsh-link/settings'
import * as z from 'zod'
import { type Config, DEFAULT_TRANSPORT, misplacedKey, transportIdOf } from './config.ts'

/** Not strict, since the core reads further keys of the row. */
export const schema = z.object({
  transport: z.string().default(DEFAULT_TRANSPORT),
  liveText: z.boolean().default(false),
})

export function checkRow(id: string, config: Config): void {
  parseRow(schema, typedValues(config), id)
  const key = misplacedKey(config)
  if (key)
    throw new LinkError(`its row has no key "${key}"`, { remedy: `Move it to the row "${transportIdOf(config)}"` })
}
