// Builds a run from a task or a message: its text for the model, with its files already on disk.
import type { RunRequest } from '@workhitch/dsh-core'
import { framed } from '@workhitch/dsh-kit'
import { describeError } from '@workhitch/dsh-link'
import { McpError } from '@workhitch/dsh-mcp-bridge'
import type { AgentRqNetwork, RunData } from './outgoing.ts'
import { newSessionId, type Sessions } from './sessions.ts'
import type { Attachment, Task, ThreadMessage } from './task.ts'
import type { Workspace } from './workspace.ts'

const MAX_FILES = 50
/** A file that takes the link down this often is too large or too slow for it, and must not hold up its task. */
const MAX_FETCHES = 3

export interface Occasion {
  runId: string
  cursor: number
  /** A task that has no session yet is always shown. */
  showsTask?: boolean
  /** Nobody has begun the task, or written in its thread. */
  isUntouched?: boolean
  messages: ThreadMessage[]
  /** The plugin's own words. */
  remark?: string
}

export class Briefing {
  readonly #network: AgentRqNetwork
  readonly #workspace: Workspace
  readonly #sessions: Sessions
  /** By task, then by attachment: the downloads that broke off, until the request is built. */
  readonly #failures = new Map<string, Map<string, number>>()

  constructor(network: AgentRqNetwork, workspace: Workspace, sessions: Sessions) {
    this.#network = network
    this.#workspace = workspace
    this.#sessions = sessions
  }

  async request(task: Task, { runId, cursor, messages, remark, ...occasion }: Occasion): Promise<RunRequest<RunData>> {
    const earlier = await this.#sessions.find(task.id, occasion)
    const sessionId = earlier ?? newSessionId(task.id)
    const showsTask = occasion.showsTask || !earlier
    // Sent along, since asking for it would cost the model a step.
    const mission = earlier ? '' : await this.#workspace.describe().catch(orElse(() => ''))
    const files = [...(showsTask ? task.attachments : []), ...messages.flatMap(message => message.attachments ?? [])]
    const parts = [
      `Task id: ${task.id}`,
      mission && framed('agentrq_workspace', mission),
      showsTask && framed('agentrq_task', task.text + (this.#network.cursors.get(eventNoteOf(task.id)) ?? '')),
      ...messages.map(message => framed('agentrq_message', message.text)),
      files.length > 0 && framed('agentrq_files', await this.#fetchAll(task.id, sessionId, files)),
      remark,
    ]
    return {
      id: runId,
      conversation: task.id,
      sessionId,
      title: task.title,
      text: parts.filter(Boolean).join('\n'),
      data: { cursor },
      senders: [occasion.showsTask ? 'human' : (messages[0]?.sender ?? 'human')],
      joinsTurn: !occasion.showsTask,
    }
  }

  /** Resolves with the file's path. */
  async fetch(taskId: string, sessionId: string, { id, filename }: Attachment): Promise<string> {
    return this.#network.saveAttachment({ sessionId }, filename, await this.#workspace.download(taskId, id))
  }

  async #fetchAll(taskId: string, sessionId: string, files: Attachment[]): Promise<string> {
    const lines: string[] = []
    const failures = this.#failures.get(taskId) ?? new Map<string, number>()
    this.#failures.set(taskId, failures)
    for (const file of files.slice(0, MAX_FILES)) {
      const missing = (cause: string): string => `attachment ${file.id} could not be fetched: ${cause}`
      const failed = failures.get(file.id) ?? 0
      failures.set(file.id, failed + 1)
      const place =
        failed < MAX_FETCHES
          ? await this.fetch(taskId, sessionId, file).catch(orElse(missing))
          : missing('its download broke off each time')
      failures.set(file.id, failed)
      lines.push(`${JSON.stringify(file.filename)}: ${place}`)
    }
    this.#failures.delete(taskId)
    if (files.length > MAX_FILES) lines.push(`${files.length - MAX_FILES} more files were not fetched.`)
    return lines.join('\n')
  }
}

/** The name of the cursor that holds a task's event note. */
export function eventNoteOf(taskId: string): string {
  return `event:${taskId}`
}

/** A run can do without what the server will not give. After a fault of the link, all of it is tried again. */
function orElse(fallback: (cause: string) => string): (error: unknown) => string {
  return error => {
    if (error instanceof McpError) throw error
    return fallback(describeError(error))
  }
}
