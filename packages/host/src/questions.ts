// What an answerer of questions owes the host: its own error class, and on 0.2 the deadline of a timed question.
import type { Context } from '@deepseek-ai/cordis'
import type { QuestionAnswers, QuestionPrompt } from './prompts.ts'

interface TimedQuestions {
  attachWait?(agent: unknown, callId: string, signal: AbortSignal): AsyncIterable<{ remainingMs: number }>
}

/** DSH's tools tell a dismissal from a failure by this class and its code. */
export async function questionError(code: string, message: string): Promise<Error> {
  const { UserQuestionError } = await import('@deepseek-ai/dsh-user-questions')
  return new UserQuestionError(message, code)
}

/** Calls `ask` with a signal that aborts when the host withdraws the question, or when a timed one runs out. */
export async function withinQuestionTime(
  ctx: Context,
  { agent, wait, signal }: QuestionPrompt,
  ask: (signal: AbortSignal | undefined) => Promise<QuestionAnswers>,
): Promise<QuestionAnswers> {
  const service = ctx.get('userQuestions' as string) as TimedQuestions | undefined
  if (!wait?.timed || !service?.attachWait) return ask(signal)

  const over = new AbortController()
  const held = AbortSignal.any(signal ? [over.signal, signal] : [over.signal])
  let timer: NodeJS.Timeout | undefined
  let hasRunOut = false
  const runOut = (): void => {
    hasRunOut = true
    over.abort()
  }
  // While it is being read, the host leaves the countdown to the reader.
  const hold = async (countdown: AsyncIterable<{ remainingMs: number }>): Promise<void> => {
    for await (const { remainingMs } of countdown) {
      clearTimeout(timer)
      timer = setTimeout(runOut, remainingMs)
    }
  }
  // A wait that cannot be held is still ended by the host, through the prompt's signal.
  hold(service.attachWait(agent, wait.callId, held)).catch(() => {})
  try {
    return await ask(held)
  } catch (error) {
    throw hasRunOut ? await questionError('ASK_TIMED_OUT', 'Nobody answered in time.') : error
  } finally {
    clearTimeout(timer)
    over.abort()
  }
}
