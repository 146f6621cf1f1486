// A push has no id, may be repeated and may be missed. So it is only a cue to read the task from the server.
import * as z from 'zod'
import { TaskId } from './task.ts'

export type Cue = 'created' | 'offered' | 'reassigned' | 'status-check' | 'message'

export interface Push {
  taskId: string
  cue: Cue
  /** Which event to publish on completion. The server says so in the creation push and nowhere else. */
  eventNote?: string
}

const Params = z.object({ content: z.string(), meta: z.object({ chat_id: TaskId }) })
const EVENT_NOTE = '\n\n[On completion,'
const MAX_EVENT_NOTE_LENGTH = 20_000

export function parsePush(params: unknown): Push | undefined {
  const push = Params.safeParse(params).data
  if (!push) return undefined
  const { content, meta } = push
  const taskId = meta.chat_id
  // The server writes the start of the content, and a person cannot change it.
  const starts: [string, Cue][] = [
    [`[Task ${taskId}]`, 'created'],
    ['Next assigned task:', 'offered'],
    ['[Task reassigned to agent]', 'reassigned'],
    ['Status Check:', 'status-check'],
  ]
  const cue = starts.find(([start]) => content.startsWith(start))?.[1] ?? 'message'
  const noteAt = cue === 'created' ? content.lastIndexOf(EVENT_NOTE) : -1
  return { taskId, cue, eventNote: noteAt < 0 ? undefined : content.slice(noteAt, noteAt + MAX_EVENT_NOTE_LENGTH) }
}
