// Compiled outside the checkout. A type that had decayed to `any` would leave an expected error unmet.
import type { Context } from '@deepseek-ai/cordis'
import type { Run } from '@workhitch/dsh-core'
import type {} from '@workhitch/dsh-bcn-transport'
import type {} from '@workhitch/dsh-interactions'
import type {} from '@workhitch/dsh-task-tools'

export function apply(ctx: Context): void {
  ctx.workhitch.reportLink('mine', { state: 'ready' })
  // @ts-expect-error Trouble needs a cause and a remedy.
  ctx.workhitch.reportLink('mine', { state: 'failed' })

  ctx.on('workhitch/approval', async (active, prompt) => {
    const run: Run = active.run
    // @ts-expect-error A prompt has no such member.
    console.log(prompt.colour)
    return prompt.toolName === run.role ? 'allowed-once' : 'rejected'
  })

  // @ts-expect-error A channel needs more than a network.
  ctx.workhitchInteractions.attach({ network: 'mine' })
  ctx.workhitchTaskTools.declare({ roles: 'any', tools: [] })
}
