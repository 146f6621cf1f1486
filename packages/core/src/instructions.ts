import type { Context } from '@deepseek-ai/cordis'
import { addGuidance } from '@workhitch/dsh-host'
import type { Core } from './core.ts'

/** DSH tells the model to delegate in the background, and to answer in the turn that the result begins. */
const ONE_TURN =
  'What you write after this turn has ended reaches nobody. So call subagents with run_in_background: false, and wait for every job that your answer needs.'

/** Gives each remote agent its network's instructions. Its subagents do not get them. */
export function addInstructions(ctx: Context, core: Core): void {
  addGuidance(ctx, 'workhitch:network', agent => {
    const conversation = core.conversationOf(agent)
    if (conversation?.agent !== agent) return ''
    const { instructions, reportsOwnTurns } = conversation.terms
    return [instructions, !reportsOwnTurns && ONE_TURN].filter(Boolean).join('\n')
  })
}
