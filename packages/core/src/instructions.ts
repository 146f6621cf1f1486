import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-system-prompt'
import type { Core } from './core.ts'

const TOOL_GUIDANCE_ORDER = 150

/** Gives each remote agent its network's instructions. They pass through a variable, so braces in them stay text. */
export function addInstructions(ctx: Context, core: Core): void {
  const instructionsFor = ({ agent }: { agent?: Agent }): string => {
    const conversation = agent && core.conversationOf(agent)
    return (conversation?.agent === agent && conversation?.terms.instructions) || ''
  }
  ctx.systemPrompt.variable('workhitch_instructions', instructionsFor)
  ctx.systemPrompt.section({
    name: 'workhitch:network',
    order: TOOL_GUIDANCE_ORDER,
    text: '{{workhitch_instructions}}',
  })
}
