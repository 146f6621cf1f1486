// Takes an agent's approvals and questions ahead of the Web UI, which would hold them until a browser answers.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { listen, optionalService } from './services.ts'

export type ApprovalOutcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'

export interface ApprovalPrompt {
  agent: Agent
  toolName: string
  callId?: string
  reason?: string
  signal?: AbortSignal
}

export interface Question {
  id: string
  question: string
  detail?: string
  header?: string
  options?: { label: string; description?: string }[]
  multiSelect?: boolean
  /** `approve` and `reject` are option labels. An `approval` intent grants permission. */
  intent?: { kind: 'plan-review' | 'approval'; approve: string; reject?: string; callId?: string }
}

export interface QuestionPrompt {
  agent?: Agent
  questions: Question[]
  signal?: AbortSignal
  wait?: { callId: string; timed?: boolean }
}

export interface QuestionAnswers {
  /** `selected` holds option labels. */
  answers: { id: string; selected: string[]; custom?: string }[]
}

/** Each method returns `undefined` for an agent that it leaves to the host. */
export interface PromptInterceptor {
  approval(agent: Agent, prompt: ApprovalPrompt): Promise<ApprovalOutcome> | undefined
  question(agent: Agent, prompt: QuestionPrompt): Promise<QuestionAnswers> | undefined
}

export function interceptPrompts(ctx: Context, interceptor: PromptInterceptor): void {
  const approve = (prompt: ApprovalPrompt, next: () => Promise<ApprovalOutcome>): Promise<ApprovalOutcome> =>
    interceptor.approval(prompt.agent, prompt) ?? next()
  const ask = (prompt: QuestionPrompt, next: () => Promise<QuestionAnswers>): Promise<QuestionAnswers> =>
    (prompt.agent && interceptor.question(prompt.agent, prompt)) ?? next()

  listen(ctx, 'approval/request', approve, { prepend: true })
  listen(ctx, 'user-questions/request', ask, { prepend: true })

  // rc.8 has one provider slot and no event. The Web UI needs the slot, so the service's `ask` is wrapped instead.
  const questions = optionalService(ctx, 'userQuestions')
  if (!questions?.registerProvider) return
  ctx.effect(() => {
    const original = questions.ask
    questions.ask = prompt => ask(prompt, () => original.call(questions, prompt))
    return () => void (questions.ask = original)
  })
}
