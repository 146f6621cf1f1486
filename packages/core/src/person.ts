// What happens when a remote agent needs a person. Unless a listener can ask one, it is told so at once.
import type { Context } from '@deepseek-ai/cordis'
import { type ApprovalOutcome, interceptPrompts, type QuestionAnswers } from '@workhitch/dsh-host'
import type { Conversation } from './conversation.ts'
import type { Core } from './core.ts'

const NOBODY_TO_ASK =
  'Nobody can be asked here. Go on with what you can decide yourself, or put the question in your reply and end the turn.'

export function routePrompts(ctx: Context, core: Core): void {
  const denied = (): Promise<ApprovalOutcome> => Promise.resolve('unavailable')
  const unanswered = (): Promise<QuestionAnswers> => Promise.reject(new Error(NOBODY_TO_ASK))
  // A turn that a local person began in the Web UI is theirs to answer there.
  const isRemote = (conversation?: Conversation): conversation is Conversation => conversation?.isLocalTurn === false

  interceptPrompts(ctx, {
    approval(agent, prompt) {
      const conversation = core.conversationOf(agent)
      if (!isRemote(conversation)) return undefined
      const args = prompt.callId && conversation.current?.turn?.transcript.toolCall(prompt.callId)?.args
      const question = `approval of ${prompt.toolName} ${JSON.stringify(args ?? {})}`
      const active = conversation.terms.remoteApprovals && core.activeRun(agent, question)
      return active ? ctx.waterfall('workhitch/approval', active, prompt, denied) : denied()
    },
    question(agent, prompt) {
      const conversation = core.conversationOf(agent)
      if (!isRemote(conversation)) return undefined
      const grants = prompt.questions.some(question => question.intent?.kind === 'approval')
      const asked = `an answer to: ${prompt.questions.map(({ question }) => question).join(' ')}`
      const active = (conversation.terms.remoteApprovals || !grants) && core.activeRun(agent, asked)
      return active ? ctx.waterfall('workhitch/question', active, prompt, unanswered) : unanswered()
    },
  })
}
