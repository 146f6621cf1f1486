// Every way in which the core ends a run without an answer, in the words that the sender reads.
import type { TurnEndReason } from '@deepseek-ai/dsh-session'
import { describeError } from '@workhitch/dsh-link'
import type { Outcome } from './run.ts'

export type Unanswered = Exclude<Outcome, { state: 'completed' }>

const failed = (code: string, message: string): Unanswered => ({ state: 'failed', failure: { code, message } })

export const failures = {
  cancelled: { state: 'cancelled', failure: { code: 'CANCELLED', message: 'The run was cancelled.' } } as Unanswered,
  cancelledByOperator: {
    state: 'cancelled',
    failure: { code: 'CANCELLED', message: "The worker's operator cancelled the run." },
  } as Unanswered,
  interrupted: {
    state: 'interrupted',
    failure: {
      code: 'INTERRUPTED',
      message:
        'The worker stopped during this run. Part of the work may be done, so it was not repeated; ask again to go on.',
    },
  } as Unanswered,
  expired: failed('EXPIRED', 'The run waited too long for its turn and was never started. Send it again.'),
  senderRefused: failed(
    'SENDER_NOT_ALLOWED',
    'This worker takes no work from you. Its operator can add you to allowFrom.',
  ),
  queueFull: (limit: number) =>
    failed('QUEUE_FULL', `The worker already has ${limit} runs in line (maxQueuedRuns). Send this again later.`),
  messageTooLarge: (bytes: number, limit: number) =>
    failed(
      'MESSAGE_TOO_LARGE',
      `The message has ${bytes} bytes, over the limit of ${limit} (maxMessageBytes). Send less at once.`,
    ),
  answerTooLarge: (limit: number) =>
    failed('ANSWER_TOO_LARGE', `The answer grew past ${limit} bytes (maxAnswerBytes). Ask for less at once.`),
  timedOut: (ms: number) =>
    failed('TIMEOUT', `The run reached its time limit of ${ms / 1000} s and was stopped. Ask for a smaller step.`),
  runTokensSpent: (limit: number) =>
    failed(
      'TOKEN_LIMIT',
      `The run used up its ${limit} tokens (maxRunTokens) and was stopped. Ask for a smaller step.`,
    ),
  dailyTokensSpent: (limit: number) =>
    failed(
      'DAILY_TOKEN_LIMIT',
      `This worker has used up today's ${limit} tokens (maxDailyTokens). Ask again after 00:00 UTC.`,
    ),
  botLoop: (limit: number) =>
    failed(
      'BOT_LOOP',
      `Bots began ${limit} runs in a row here within an hour (maxBotRunsInARow). A person's message lets them go on.`,
    ),
  modelStalled: (ms: number) =>
    failed(
      'MODEL_STALLED',
      `The model sent nothing for ${ms / 1000} s (maxModelSilenceMs), so the run was stopped. Ask again.`,
    ),
  notStarted: (error: unknown) => failed('START_FAILED', `The run could not start: ${describeError(error)}`),
}

/** For a turn that ended in any way but with an answer. */
export function turnFailure(reason: TurnEndReason): Unanswered {
  switch (reason.kind) {
    case 'error':
      return failed(reason.error.code, `The agent failed: ${reason.error.message}`)
    case 'aborted':
      return reason.reason.kind === 'disposed' ? failures.interrupted : failures.cancelled
    case 'max-tokens':
      return failed(
        'OUTPUT_LIMIT',
        'The model reached its output limit before it had an answer. Ask for a smaller step.',
      )
    case 'blocked':
      return failed('BLOCKED', "A policy of the worker's host refused the message. Its operator can see which.")
    default:
      return failures.interrupted
  }
}
