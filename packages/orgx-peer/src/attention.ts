// Questions and approvals through OrgX's attention endpoints. A version 1 peer learns the answer by polling.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Answer, Closing, Display, Request, Unshowable } from '@workhitch/dsh-interactions'
import { HttpRefusal } from '@workhitch/dsh-link/net'
import * as z from 'zod'
import { answerTo, decisionOf, isUuid, MAX_CONTEXT_LENGTH, MAX_OPTIONS, Polled } from './decisions.ts'
import { type Gateway, isFinal } from './gateway.ts'
import type { RunData } from './run-data.ts'

const PATH = '/api/client/live/attention'
const POLL_MS = 2000
const Raised = z.object({ decision_id: z.guid() })

/** `answer` returns false for an answer that does not fit its request. `proveKey` throws unless the key is accepted. */
export function attentionDisplay(
  network: string,
  gateway: Gateway,
  answer: (request: Request, answer: Answer) => boolean,
  proveKey: (signal: AbortSignal) => Promise<void>,
): Display<RunData> {
  /** By request id. After a reload the same idempotency key finds the decision again. */
  const paths = new Map<string, string>()

  /** A 401 is final only from a key that is good elsewhere. One that is being replaced must close no request. */
  async function withGoodKey<Reply>(call: () => Promise<Reply>, signal: AbortSignal): Promise<Reply> {
    try {
      return await call()
    } catch (error) {
      if (!(error instanceof HttpRefusal) || error.status !== 401) throw error
      await proveKey(signal).catch((cause: unknown) => Promise.reject(new Error('the key is in doubt', { cause })))
      return call()
    }
  }

  async function show(request: Request<RunData>, signal: AbortSignal): Promise<void | Unshowable> {
    const decision = decisionOf(request)
    if ((decision.context?.length ?? 0) > MAX_CONTEXT_LENGTH) {
      return { unshowable: `OrgX shows at most ${MAX_CONTEXT_LENGTH} characters with a request` }
    }
    const path = paths.get(request.id) ?? (await raise(request.id, decision, signal))
    const poll = (): Promise<unknown> => withGoodKey(() => gateway.get(path, signal), signal)
    let { question } = Polled.parse(await poll())
    while (!question.resolved) {
      await sleep(POLL_MS, undefined, { signal })
      question = Polled.parse(await poll()).question
    }
    // A resolved decision cannot be answered again, so an answer that does not fit ends the request too.
    if (!answer(request, answerTo(request, question))) answer(request, { kind: 'dismissed' })
  }

  async function raise(id: string, decision: object, signal: AbortSignal): Promise<string> {
    const reply = await withGoodKey(() => gateway.post(PATH, decision, { signal, idempotencyKey: id }), signal)
    const path = `${PATH}/${Raised.parse(JSON.parse(reply.toString())).decision_id}`
    paths.set(id, path)
    return path
  }

  async function clear({ id, run }: Request, { reason }: Closing, signal: AbortSignal): Promise<void> {
    const path = paths.get(id)
    if (!path) return
    for (const state of reason === 'answered' ? ['resuming', 'resumed'] : ['cancelled']) {
      const idempotencyKey = `${id}:${state}`
      const report = { state, idempotency_key: idempotencyKey, session_handle: run.sessionId }
      await withGoodKey(() => gateway.post(path, report, { signal, idempotencyKey }), signal).catch(unlessPassing)
    }
    paths.delete(id)
  }

  return {
    network,
    limits: { questions: 1, options: MAX_OPTIONS },
    canShow: (kind, run) => kind !== 'plan-review' && isUuid(run.data.initiativeId),
    show: (request, { signal }) => show(request, signal).catch(unlessPassing),
    clear,
  }
}

/** Throws what a retry may mend. A key with only the gateway's scopes may be refused here for good. */
function unlessPassing(error: unknown): Unshowable {
  if (!(error instanceof HttpRefusal) || error.isPage) throw error
  if (!isFinal(error) && ![401, 403, 409].includes(error.status)) throw error
  return { unshowable: error.message }
}
