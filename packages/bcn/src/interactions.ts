// The bridge's requests as `interaction` events, and `interaction.resolve` as its answers.
import type { BcnReply } from '@workhitch/dsh-bcn-transport'
import type { Answer, Channel, Choice, Closing, Display, Question, Request } from '@workhitch/dsh-interactions'
import type { InteractionResolve } from './downlinks.ts'
import { envelopeOf } from './progress.ts'
import { accepted, refused } from './replies.ts'
import type { RunData } from './run-data.ts'
import type { Uplink } from './uplink.ts'

/** The server's limit, less room for the envelope. */
const MAX_PAYLOAD_BYTES = 255 * 1024

const KINDS = { approval: 'exec', questions: 'ask_user', 'plan-review': 'mode_switch' } as const
const DECISIONS = {
  approval: { yes: 'allow_once', no: 'deny' },
  'plan-review': { yes: 'approve', no: 'keep_planning' },
} as const

type BcnRequest = Request<RunData>

export function displayOf(rowId: string, uplink: Uplink): Display<RunData> {
  const emit = (request: BcnRequest, phase: string, fields: object): ReturnType<Uplink['emit']> =>
    uplink.emit('interaction', {
      ...envelopeOf(request.run),
      phase,
      kind: KINDS[request.kind],
      interactionId: request.id,
      ...fields,
    })
  return {
    network: rowId,
    limits: { questions: 4, options: 4 },
    // The server knows no run that it has not sent.
    canShow: (_kind, run) => run.origin === 'network',
    // Showing twice is safe, and needed: the server drops a repeat, and forgets its requests when it restarts.
    async show(request) {
      const fields = requestedFields(request)
      const tooLarge = { unshowable: 'it is larger than BCN allows' }
      if (Buffer.byteLength(JSON.stringify(fields)) > MAX_PAYLOAD_BYTES) return tooLarge
      await uplink.progressOf(request.run).written()
      const result = await emit(request, 'requested', fields)
      if (result.kind === 'confirmed') return undefined
      if (result.kind === 'too-large') return tooLarge
      if (result.kind === 'rejected' && result.reason !== 'other') return { unshowable: result.message }
      throw new Error(result.kind === 'lost' ? 'the connection closed' : result.message)
    },
    async clear(request, closing) {
      // A run's end clears its requests on the server.
      if (request.run.endedAtMs !== undefined) return
      const result = await emit(request, 'resolved', resolvedFields(request, closing))
      if (result.kind === 'lost' || (result.kind === 'rejected' && result.reason === 'other')) {
        throw new Error('the server did not confirm it')
      }
    },
  }
}

export function resolve(channel: Channel<RunData> | undefined, params: InteractionResolve): BcnReply {
  const request = channel?.waiting().find(open => open.id === params.interactionId)
  if (request && KINDS[request.kind] !== params.kind)
    return refused('INVALID_REQUEST', 'That request is of another kind.')
  // Only the bridge knows whether a request that is not open was answered before.
  const answer: Answer | undefined = request ? answerOf(request, params) : { kind: 'dismissed' }
  if (!answer) return refused('INVALID_REQUEST', 'A question is resolved by "submit" with answers, or by "cancel".')
  const receipt = channel?.answer(params.interactionId, answer, { runId: params.runId })
  if (receipt?.status === 'accepted' || receipt?.status === 'repeated') return accepted({})
  return receipt?.status === 'invalid'
    ? refused('INVALID_REQUEST', receipt.fault)
    : refused('INTERACTION_NOT_FOUND', 'This Bot is not waiting for that answer.')
}

function requestedFields(request: BcnRequest): object {
  switch (request.kind) {
    case 'approval': {
      const { toolName, callId, reason, command, args, cwd } = request
      const options = [
        { decision: DECISIONS.approval.yes, label: 'Allow once' },
        { decision: DECISIONS.approval.no, label: 'Deny' },
      ]
      // People are shown `command`, so the arguments of any other tool go there too.
      const call = command || `${toolName} ${JSON.stringify(args) ?? ''}`
      const title = `Allow ${toolName} once?`
      return { title, description: reason, toolCallId: callId, toolName, reason, command: call, cwd, options }
    }
    case 'plan-review': {
      const { yes, no } = DECISIONS['plan-review']
      const options = [
        { decision: yes, label: 'Approve the plan', targetMode: 'default' },
        { decision: no, label: 'Keep planning', targetMode: 'plan' },
      ]
      return { title: request.question, description: request.plan, fromMode: 'plan', targetMode: 'default', options }
    }
    case 'questions':
      return { questions: request.questions.map(questionFields) }
  }
}

function questionFields({ id, question, detail, header, options, multiSelect }: Question): object {
  const offered = options.map(({ label, description }) => ({ value: label, label, description }))
  return {
    questionId: id,
    question: detail ? `${question}\n\n${detail}` : question,
    header,
    ...(offered.length > 0 && { options: offered, multiSelect, allowOther: true }),
  }
}

/** There is no message that withdraws a request, so one that got no answer is resolved as refused. */
function resolvedFields(request: BcnRequest, closing: Closing): object {
  const answer = closing.reason === 'answered' ? closing.answer : undefined
  if (request.kind === 'questions') return { action: answer?.kind === 'choices' ? 'submit' : 'cancel' }
  return { decision: DECISIONS[request.kind][answer?.kind === 'decision' && answer.allow ? 'yes' : 'no'] }
}

function answerOf(request: BcnRequest, { decision, action, answers }: InteractionResolve): Answer | undefined {
  if (request.kind !== 'questions') return { kind: 'decision', allow: decision === DECISIONS[request.kind].yes }
  if (action === 'cancel') return { kind: 'dismissed' }
  if (action !== 'submit' || !answers) return undefined
  const choices = Object.entries(answers).map(([id, { values, customValues }]): [string, Choice] => {
    const labels = request.questions.find(question => question.id === id)?.options.map(option => option.label) ?? []
    // The text of a question without options comes in `values`.
    const typed = [...(values ?? []).filter(value => !labels.includes(value)), ...(customValues ?? [])]
    return [id, { selected: values?.filter(value => labels.includes(value)), custom: typed.join('\n') }]
  })
  return { kind: 'choices', choices: Object.fromEntries(choices) }
}
