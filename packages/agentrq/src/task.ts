// Reads the server's rendering of a task. People's text stands in it raw, so every field is found by its position.
import * as z from 'zod'

export const TaskId = z.string().regex(/^[0-9A-Za-z]{11}$/)

const Attachment = z.object({ id: z.string(), filename: z.string() })
export type Attachment = z.infer<typeof Attachment>

const Page = z.object({
  total: z.number(),
  cursor: z.number(),
  messages: z.array(
    z.object({ id: z.string(), sender: z.string(), text: z.string(), attachments: z.array(Attachment).nullish() }),
  ),
})
export type ThreadMessage = z.infer<typeof Page>['messages'][number] & { index: number }

export interface Task {
  id: string
  title: string
  /** One, unless the task's own text imitates the status line. The true one is always among them. */
  statuses: string[]
  /** The title, the details and the list of files, as the server wrote them. */
  text: string
  attachments: Attachment[]
}

export interface Thread extends Task {
  /** From the place that was asked for. */
  messages: ThreadMessage[]
  total: number
}

const CONVERSATION = '\n\nConversation:\n'
const MAX_TITLE_LENGTH = 100

export function parseTask(rendering: string): Task {
  const [, idLine = '', ...lines] = rendering.split('\n')
  const id = TaskId.safeParse(idLine.slice('ID: '.length)).data
  if (!id) throw new Error('the server describes a task in an unknown layout')
  // A title may span lines, so behind one every status line that comes before a details line could be the real one.
  const isStatusLine = lines[0]?.startsWith('Title: ')
    ? (line: string, at: number) => line.startsWith('Status: ') && lines[at + 1]?.startsWith('Details: ')
    : (line: string, at: number) => at === 0 && line.startsWith('Status: ')
  const statuses = [...new Set(lines.filter(isStatusLine).map(line => line.slice('Status: '.length)))]
  const statusAt = lines.findIndex(isStatusLine)
  const shown = lines.filter((_line, at) => at !== statusAt)
  const title = (shown[0] ?? '').replace(/^(Title|Details): /, '').slice(0, MAX_TITLE_LENGTH)
  return { id, title, statuses, text: shown.join('\n'), attachments: attachmentsIn(lines) }
}

/** For a rendering that was asked to include the conversation, which is then its last line. */
export function parseThread(rendering: string): Thread {
  const end = rendering.lastIndexOf(CONVERSATION)
  const { messages, cursor, total } = Page.parse(JSON.parse(rendering.slice(end + CONVERSATION.length)))
  const first = cursor - messages.length
  return {
    ...parseTask(rendering.slice(0, end)),
    total,
    messages: messages.map((message, at) => ({ ...message, index: first + at })),
  }
}

/** An imitation of the list gains nothing: the server hands out only files that belong to the task. */
function attachmentsIn(lines: string[]): Attachment[] {
  const start = lines.lastIndexOf('Attachments:')
  return (start < 0 ? [] : lines.slice(start + 1)).flatMap(line => {
    const [, id, filename] = /^ {2}- id=(\S+) name=(.*) type=/.exec(line) ?? []
    return id && filename !== undefined ? { id, filename } : []
  })
}

/** Where the text leaves a doubt, the task is taken to be as it last was, or else to be open. */
export function statusOf({ statuses }: Task, lastKnown: string | undefined): string {
  if (statuses.length === 1) return statuses[0] ?? ''
  if (lastKnown && statuses.includes(lastKnown)) return lastKnown
  return statuses.length > 0 && statuses.every(isFinished) ? 'completed' : 'unknown'
}

export function isFinished(status: string): boolean {
  return status === 'completed' || status === 'rejected'
}
