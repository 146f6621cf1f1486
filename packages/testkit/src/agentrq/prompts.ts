// Permission requests and forms. They live in the server's memory, so a restart forgets them.
import { randomUUID } from 'node:crypto'
import * as z from 'zod'
import type { Message, Task, Workspace } from './workspace.ts'

const PermissionRequest = z.object({
  request_id: z.string(),
  task_id: z.string().optional(),
  tool_name: z.string(),
  description: z.string(),
  input_preview: z.string(),
})
type PermissionRequest = z.infer<typeof PermissionRequest>

const SHELLS = ['Bash', 'shell_execute', 'execute_command']

/** False if the session has no stream. */
type VerdictSender = (sessionId: string, verdict: { request_id: string; behavior: string }) => boolean

export class Prompts {
  /** The rules that "always allow" has stored. */
  readonly rules = new Set<string>()
  readonly #workspace: Workspace
  readonly #send: VerdictSender
  readonly #pending = new Map<string, { request: PermissionRequest; sessionId: string; card: Message; held?: string }>()
  readonly #forms = new Map<string, (filled: object) => void>()

  constructor(workspace: Workspace, send: VerdictSender) {
    this.#workspace = workspace
    this.#send = send
  }

  /** A request of the wrong shape, or for no task, is dropped without a word. */
  requestPermission(sessionId: string, params: unknown): void {
    const request = PermissionRequest.safeParse(params).data
    if (!request) return
    const { request_id, task_id = '', tool_name, description, input_preview } = request
    const isFlat = this.#workspace.generation === 'flat'
    const earlier = isFlat ? undefined : this.#pending.get(request_id)
    if (earlier) {
      earlier.sessionId = sessionId
      if (earlier.held) this.decide(request_id, earlier.held)
      return
    }
    const task = this.#workspace.tasks.get(task_id)
    if (task?.allowAllCommands || rulesFor(request).every(rule => this.rules.has(rule))) {
      return void this.#send(sessionId, { request_id, behavior: 'allow' })
    }
    if (!task) return
    const fields = isFlat
      ? { request_id, tool_name, input_preview }
      : { requestId: request_id, toolName: tool_name, inputPreview: input_preview }
    const text = isFlat ? `Permission requested for ${tool_name}: ${description}` : description
    const metadata = { type: 'permission_request', status: 'pending', description, ...fields }
    this.#pending.set(request_id, { request, sessionId, card: this.#workspace.postAsAgent(task, text, [], metadata) })
  }

  /** False for a request that is unknown or answered. */
  decide(requestId: string, behavior: string): boolean {
    const pending = this.#pending.get(requestId)
    if (!pending) return false
    const isAlways = behavior === 'allow_always'
    if (isAlways) for (const rule of rulesFor(pending.request)) this.rules.add(rule)
    Object.assign(pending.card.metadata ?? {}, { status: behavior })
    const isSent = this.#send(pending.sessionId, { request_id: requestId, behavior: isAlways ? 'allow' : behavior })
    if (isSent || this.#workspace.generation === 'flat') this.#pending.delete(requestId)
    else pending.held = behavior
    return true
  }

  /** Blocks until the form is filled or its caller has gone. */
  elicit(task: Task, form: { message: string; requestedSchema: object }, signal: AbortSignal): Promise<object> {
    const requestId = randomUUID()
    const { promise, resolve } = Promise.withResolvers<object>()
    this.#workspace.postAsAgent(task, form.message, [], { type: 'elicitation', requestId, ...form })
    this.#forms.set(requestId, resolve)
    signal.addEventListener('abort', () => this.fill(requestId, { action: 'cancel' }))
    return promise
  }

  fill(requestId: string, filled: object): boolean {
    this.#forms.get(requestId)?.(filled)
    return this.#forms.delete(requestId)
  }

  forget(): void {
    this.#pending.clear()
    this.#forms.clear()
  }
}

/** Only a tool with one of a few names is judged by its command. Any other is allowed whole. */
function rulesFor({ tool_name, input_preview }: PermissionRequest): string[] {
  if (!SHELLS.includes(tool_name)) return [tool_name]
  const { command } = JSON.parse(input_preview) as { command?: string }
  return command?.split(/&&|;|\|\|?/).map(part => `${tool_name}:${part.trim().split(' ')[0]} *`) ?? [`${tool_name}:*`]
}
