// Puts the interaction bridge's requests before the person: approvals as cards, questions as forms or in the thread.
import type { Context } from '@deepseek-ai/cordis'
import type { Approval, Attempt, Request, Unshowable } from '@workhitch/dsh-interactions'
import { type AttachedDisplay, attachDisplay } from '@workhitch/dsh-kit'
import type { McpClient } from '@workhitch/dsh-mcp-bridge'
import * as z from 'zod'
import { answerFrom, formFor } from './form.ts'
import { ELICIT_TIMEOUT_MS } from './model-calls.ts'
import { isSameText } from './outbox.ts'
import { type AgentRqNetwork, notice, type RunData } from './outgoing.ts'
import type { Records } from './records.ts'
import { PERMISSION_REQUEST } from './server.ts'
import type { ThreadMessage } from './task.ts'
import { isFromAgent } from './threads.ts'
import { Refusal, type Workspace } from './workspace.ts'

const Verdict = z.object({ request_id: z.string(), behavior: z.unknown() })
const TIMED_OUT = {
  approval: 'Nobody answered the permission request in time, so it was denied.',
  question: 'Nobody answered the question in time.',
}

export interface AskingParts {
  network: AgentRqNetwork
  client: McpClient
  workspace: Workspace
  records: Records
}

export class Asking {
  readonly #parts: AskingParts
  readonly channel: AttachedDisplay<RunData>

  constructor(ctx: Context, rowId: string, parts: AskingParts) {
    this.#parts = parts
    this.channel = attachDisplay<RunData>(ctx, {
      network: rowId,
      limits: { questions: 1 },
      canShow: kind => kind !== 'plan-review',
      show: (request, attempt) => this.#show(request, attempt),
      // The server cannot withdraw a card, and would take a late answer without a word.
      clear: async (request, { reason }) => {
        const text = TIMED_OUT[request.kind === 'approval' ? 'approval' : 'question']
        if (reason === 'timed-out') this.#post(request, `${request.id}-closed`, notice(text))
      },
    })
  }

  onVerdict(params: unknown): void {
    const verdict = Verdict.safeParse(params).data
    if (verdict) this.channel.answer(verdict.request_id, { kind: 'decision', allow: verdict.behavior === 'allow' })
  }

  /** Takes a thread's messages in order. Only one that was written after the question can answer it. */
  isPartOfQuestion(taskId: string, message: ThreadMessage): boolean {
    const { network, records } = this.#parts
    const open = this.channel.waiting().filter(({ kind, run }) => kind === 'questions' && run.conversation === taskId)
    if (isFromAgent(message)) {
      const asked = open.find(request => isSameText(message.text, request.text))
      if (asked) records.update(taskId, { askedRequest: asked.id })
      return asked !== undefined
    }
    const request = open.find(({ id }) => id === records.get(taskId)?.askedRequest)
    if (!request || !network.admits([message.sender])) return false
    const receipt = this.channel.answer(request.id, { kind: 'text', text: message.text })
    // Files reach the agent only with a message of their own.
    return receipt.status === 'accepted' && !message.attachments?.length
  }

  async #show(request: Request<RunData>, { earlier, signal }: Attempt): Promise<void | Unshowable> {
    const { client, workspace } = this.#parts
    const taskId = request.run.conversation
    // Sent again on every new stream, since the verdict goes only to the session that asked.
    if (request.kind === 'approval') return client.notify(PERMISSION_REQUEST, permissionRequest(request))
    const question = request.kind === 'questions' ? request.questions[0] : undefined
    if (!question || workspace.generation === 'flat') {
      if (earlier === 'none') this.#post(request, request.id, request.text)
      return
    }
    const timeoutSeconds = Math.min(3600, Math.max(1, Math.ceil((request.expiresAtMs - Date.now()) / 1000) + 1))
    const form = { taskId, mode: 'form', ...formFor(question), timeoutSeconds }
    try {
      const result = await workspace.call('elicit', form, { signal, timeoutMs: ELICIT_TIMEOUT_MS })
      this.channel.answer(request.id, answerFrom(question, result))
    } catch (error) {
      if (error instanceof Refusal && error.isFinal) return { unshowable: error.message }
      throw error
    }
  }

  #post({ run }: Request<RunData>, key: string, text: string): void {
    this.#parts.network.post(run.conversation, { key, action: 'reply', payload: { taskId: run.conversation, text } })
  }
}

function permissionRequest({ id, run, toolName, command, args, reason }: Request<RunData> & Approval): object {
  return {
    request_id: id,
    task_id: run.conversation,
    // Under any other name, one "always allow" would approve every later command.
    tool_name: command === undefined ? toolName : 'Bash',
    description: reason ?? toolName,
    input_preview: JSON.stringify(command === undefined ? (args ?? {}) : { ...(args as object), command }),
  }
}
