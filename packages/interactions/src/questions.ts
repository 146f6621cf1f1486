// DSH's questions as requests. One that reviews a plan or grants a permission is asked by itself, as what it is.
import type { Context } from '@deepseek-ai/cordis'
import type { ActiveRun } from '@workhitch/dsh-core'
import { type Question, type QuestionAnswers, questionError, withinQuestionTime } from '@workhitch/dsh-host'
import { isGranted } from './approvals.ts'
import type { Bridge } from './bridge.ts'
import { askInPages } from './pages.ts'
import type { Closing, Subject } from './request.ts'

type HostAnswer = QuestionAnswers['answers'][number]

const GO_ON = 'Go on with what you can decide yourself, or put the question in your reply and end the turn.'

export function serveQuestions(ctx: Context, bridge: Bridge): void {
  ctx.on('workhitch/question', (active, prompt, next) => {
    if (!prompt.questions.every(question => bridge.canShow(kindOf(bridge, active, question), active.run))) return next()
    const asking = withinQuestionTime(ctx, prompt, signal => askAll(bridge, active, prompt.questions, signal))
    return active.waitForPerson(asking)
  })
}

function kindOf(bridge: Bridge, { run }: ActiveRun, { intent }: Question): Subject['kind'] {
  if (intent?.kind === 'approval') return 'approval'
  return intent?.kind === 'plan-review' && bridge.canShow('plan-review', run) ? 'plan-review' : 'questions'
}

async function askAll(
  bridge: Bridge,
  active: ActiveRun,
  questions: Question[],
  signal: AbortSignal | undefined,
): Promise<QuestionAnswers> {
  const ask = (subject: Subject): Promise<Closing> => bridge.ask(active, subject, signal)
  const isPlain = (question: Question): boolean => kindOf(bridge, active, question) === 'questions'
  const answers = await askInPages(
    questions.filter(isPlain),
    bridge.limitsOf(active.run),
    text => bridge.mask(text),
    async page => {
      const closing = await ask({ kind: 'questions', questions: page })
      if (closing.reason === 'answered' && closing.answer.kind === 'choices') return closing.answer.choices
      throw await errorOf(closing)
    },
  )
  for (const question of questions.filter(other => !isPlain(other))) {
    answers.push(await decide(question, await ask(subjectOf(question, active.cwd))))
  }
  return { answers }
}

function subjectOf({ intent, question, header, detail }: Question, cwd: string): Subject {
  return intent?.kind === 'approval'
    ? { kind: 'approval', toolName: header ?? 'permission', callId: intent.callId, args: { question, detail }, cwd }
    : { kind: 'plan-review', question, plan: detail ?? '' }
}

/** DSH takes the approving label as a yes only if no text comes with it. */
async function decide({ id, intent, options = [] }: Question, closing: Closing): Promise<HostAnswer> {
  if (closing.reason !== 'answered' || closing.answer.kind !== 'decision') throw await errorOf(closing)
  if (intent && isGranted(closing)) return { id, selected: [intent.approve] }
  const { feedback } = closing.answer
  // Beside a permission, any other label may be a wider grant.
  const no = intent?.kind === 'approval' ? intent.reject : options.find(({ label }) => label !== intent?.approve)?.label
  return { id, selected: no === undefined ? [] : [no], ...(feedback && { custom: feedback }) }
}

function errorOf({ reason }: Closing): Promise<Error> {
  switch (reason) {
    case 'answered':
      return questionError('ASK_CANCELLED', 'The person dismissed the question without answering it.')
    case 'timed-out':
      return questionError('NO_ANSWER', `Nobody answered in time. ${GO_ON}`)
    case 'withdrawn':
      return questionError('ASK_ABORTED', 'The question was withdrawn before anyone answered.')
    case 'unavailable':
      return questionError('NO_PROVIDER', `The question could not be shown to anyone. ${GO_ON}`)
  }
}
