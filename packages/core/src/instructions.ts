import type { Context } from '@deepseek-ai/cordis'
import { addGuidance } from '@workhitch/dsh-host'
import type { Core } from './core.ts'

/** Gives each remote agent its network's instructions. Its subagents do not get them. */
export function addInstructions(ctx: Context, core: Core): void {
  addGuidance(ctx, 'workhitch:network', agent => {
    const conversation = core.conversationOf(agent)
    return (conversation?.agent === agent && conversation.terms.instructions) || ''
  })
}
