// A run's terminal event. The server takes the first one and rejects repeats, so it is safe to send again.
import type { EmitResult } from '@workhitch/dsh-bcn-transport'
import type { Ending, Failure, Undeliverable } from '@workhitch/dsh-core'
import { envelopeOf } from './progress.ts'
import type { Routing } from './routing.ts'
import type { BcnRun } from './run-data.ts'
import { spokenText } from './silence.ts'
import type { Uplink } from './uplink.ts'

export async function sendEnding(
  uplink: Uplink,
  run: BcnRun,
  ending: Ending,
  inDoubt: boolean,
  routing?: Routing,
): Promise<void | Undeliverable> {
  const emit = (withRouting?: Routing): Promise<EmitResult> =>
    uplink.emit('chat', { ...envelopeOf(run), ...fieldsOf(ending, withRouting) })
  let result = await emit(routing)
  // A responder that has left the group makes the server refuse the whole final, in the same words as a passing
  // failure. After a second refusal the answer goes without its routing, rather than never.
  if (routing && hasFailed(result)) result = await emit(routing)
  if (routing && hasFailed(result)) result = await emit()
  switch (result.kind) {
    case 'confirmed':
      return
    case 'lost':
      throw new Error('the connection closed before the server confirmed the ending')
    case 'too-large': {
      const message = `The answer needs ${result.bytes} bytes, and the connection carries ${result.limitBytes}. Ask for less at once; the whole text is in the worker's DSH session ${run.sessionId}.`
      if (ending.state !== 'completed') return { setAside: message }
      const failure = { code: 'ANSWER_TOO_LARGE', message }
      return sendEnding(uplink, run, { state: 'failed', failure, usage: ending.usage }, inDoubt)
    }
    case 'rejected': {
      if (result.reason === 'other') throw new Error(result.message)
      // An earlier attempt, or the reply to an abort, has ended the run already.
      const isSettled = result.reason === 'run-ended' && (inDoubt || ending.state === 'cancelled')
      return isSettled
        ? undefined
        : { setAside: `the server no longer takes the ending of run ${run.id}: ${result.message}` }
    }
  }
}

function hasFailed(result: EmitResult): boolean {
  return result.kind === 'rejected' && result.reason === 'other'
}

function fieldsOf(ending: Ending, routing: Routing | undefined): object {
  switch (ending.state) {
    case 'completed': {
      const { stopReason, usage } = ending
      // A final without text routes nothing.
      const content = spokenText(ending.text, ending.closingOffset) || routing?.reason
      return content
        ? { state: 'final', content, stopReason, usage, routing }
        : { state: 'final', stopReason: 'silent', usage }
    }
    case 'cancelled':
      return { state: 'aborted', stopReason: 'aborted' }
    default:
      return errorFields(ending.failure)
  }
}

/** No `content`: the server would show it in place of the cause. */
function errorFields({ code, message }: Failure): object {
  return {
    state: 'error',
    errorKind: 'dsh_turn',
    errorCode: /^[\w.-]{1,80}$/.test(code) ? code : 'UNKNOWN',
    errorMessage: message,
  }
}
