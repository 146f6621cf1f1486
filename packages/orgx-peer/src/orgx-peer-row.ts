// The row that `orgx-deepseek-harness-peer` adds. A process that exists only to be a peer ends when it cannot be one.
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@workhitch/dsh-core'
import { currentProfile, exitWithCommand, requestExit, whenBooted } from '@workhitch/dsh-host'

const PEER_ROW = 'orgx-peer'
const REQUIRED =
  'ORGX_API_KEY, ORGX_WORKSPACE_ID, ORGX_INSTALLATION_ID, ORGX_WORKSPACE_ROOT and ORGX_DEEPSEEK_HOST_ACCESS_ACK'

export const name = 'orgx-peer-command'

export function apply(ctx: Context): void {
  exitWithCommand(ctx, 0)
  ctx.on('workhitch/link', (id, status) => {
    if (id === PEER_ROW && status.state === 'failed') requestExit(ctx, 1)
  })
  whenBooted(ctx).then(
    () => {
      const peer = ctx.get(PEER_ROW)
      if (peer?.configured || ctx.fiber.uid === null) return
      const remedy = peer ? `set ${REQUIRED}` : `add @workhitch/dsh to the profile "${currentProfile(ctx).name}"`
      console.error('workhitch: the OrgX peer cannot start: %s.', remedy)
      requestExit(ctx, 1)
    },
    () => {},
  )
}
