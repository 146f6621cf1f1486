// The entry that loads zod, ws and the proxy agent. Import it only once the row is configured.
import type { Context } from '@deepseek-ai/cordis'
import { launchVariable } from '@workhitch/dsh-host'
import { Egress } from '@workhitch/dsh-link/net'

export { type Egress, HttpRefusal } from '@workhitch/dsh-link/net'
export { list, parseRow } from '@workhitch/dsh-link/settings'

/** A network's way out: screened, and through the proxy that DSH was launched with. */
export function openEgress(ctx: Context, endpoint: URL, allowedRanges?: readonly string[]): Egress {
  return new Egress({ endpoints: [endpoint], allowedRanges, variable: name => launchVariable(ctx, name) })
}
