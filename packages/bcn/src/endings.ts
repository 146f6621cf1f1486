// A run's terminal event. The server takes the first one and rejects repeats, so it is safe to send again.
import type { BcnConnection } from '@workhitch/dsh-bcn-transport'
import type { Ending, Failure, Undeliverable } from '@workhitch/dsh-core'
import { envelopeOf } from './progress.ts'
import type { BcnRun } from './run-data.ts'

export async function sendEnding(
  connection: BcnConnection,
  run: BcnRun,
  ending: Ending,
  inDoubt: boolean,
): Promise<void | Undeliverable> {
  const result = await connection.emit('chat', { ...envelopeOf(run), ...fieldsOf(ending) })
  switch (result.kind) {
    case 'confirmed':
      return
    case 'lost':
      throw new Error('the connection closed before the server confirmed the ending')
    case 'too-large': {
      const message = `The answer needs ${result.bytes} bytes, and the connection carries ${result.limitBytes}. Ask for less at once; the whole text is in the worker's DSH session ${run.sessionId}.`
      if (ending.state !== 'completed') return { setAside: message }
      const failure = { code: 'ANSWER_TOO_LARGE', message }
      return sendEnding(connection, run, { state: 'failed', failure, usage: ending.usage }, inDoubt)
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

function fieldsOf(ending: Ending): object {
  switch (ending.state) {
    case 'completed': {
      const { text, stopReason, usage } = ending
      return text.trim()
        ? { state: 'final', content: text, stopReason, usage }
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
