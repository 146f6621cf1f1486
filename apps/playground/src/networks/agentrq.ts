import { type AgentRqMessage, AgentRqServer, type AgentRqTask, calls, repliesIn } from '@workhitch/dsh-testkit'
import * as z from 'zod'
import { EXAMPLES } from '../examples.ts'
import { type Entry, type Network, RECONNECT_MS, type Thread, type ThreadState } from '../network.ts'

const WORKER_NOTICE = '[Worker]'

const Options = z.array(z.object({ const: z.string() }))
const Choice = z.object({ oneOf: Options.optional(), items: z.object({ anyOf: Options }).optional() })
const Card = z.discriminatedUnion('type', [
  z.object({ type: z.literal('permission_request'), requestId: z.string(), inputPreview: z.string() }),
  z.object({
    type: z.literal('elicitation'),
    requestId: z.string(),
    requestedSchema: z.object({ properties: z.object({ choice: Choice.optional() }) }),
  }),
])

export const agentrq: Network = {
  id: 'agentrq',
  title: 'AgentRQ',
  variables: ['AGENTRQ_WORKSPACE_MCP_URL'],
  note: 'You file tasks, which are done one at a time. They wait on the server while the worker is away.',
  examples: EXAMPLES,

  wrapUp({ prompt }) {
    const taskId = /^Task id: (\w+)/.exec(prompt)?.[1]
    if (!taskId) return undefined
    return calls('mcp__agentrq__task', { action: 'updateStatus', payload: { taskId, status: 'completed' } })
  },

  async start() {
    // The worker learns of a change that is not pushed at the next ping, which a real server sends once a minute.
    const server = await AgentRqServer.start({ generation: 'grouped', pingIntervalMs: RECONNECT_MS })
    return {
      env: server.env(),
      rows: [{ id: 'agentrq', config: { reconnect: { maxDelayMs: RECONNECT_MS } } }],
      faults: server.faults,
      send: async body => threadOf(server, server.workspace.create({ title: 'A task', body })),
      [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
    }
  },
}

function threadOf({ workspace, prompts }: AgentRqServer, task: AgentRqTask): Thread {
  /** The server marks no form as filled. */
  const answered = new Set<string>()

  function settle(id: string, wasOpen: boolean): void {
    if (!wasOpen) throw new Error('The worker has withdrawn this request. It asks again if it still needs an answer.')
    answered.add(id)
  }

  function entryOf({ sender, text, metadata }: AgentRqMessage, isLatest: boolean): Entry {
    if (sender === 'human') return { kind: 'person', text }
    const card = Card.safeParse(metadata).data
    if (!card) return { kind: text.startsWith(WORKER_NOTICE) ? 'notice' : 'agent', text }
    const id = card.requestId
    const isOpen = isLatest && task.status === 'ongoing' && !answered.has(id)
    if (card.type === 'permission_request') {
      const { command = card.inputPreview } = JSON.parse(card.inputPreview) as { command?: string }
      const decide = async (allow: boolean): Promise<void> => settle(id, prompts.decide(id, allow ? 'allow' : 'deny'))
      return { kind: 'approval', id, isOpen, text, subject: command, decide }
    }
    const { oneOf = [], items } = card.requestedSchema.properties.choice ?? {}
    return {
      kind: 'questions',
      id,
      isOpen,
      text: 'The agent asks',
      questions: [{ text, options: (items?.anyOf ?? oneOf).map(option => option.const), multiSelect: Boolean(items) }],
      async answer([given]) {
        const content = { choice: items ? given?.picks : given?.picks[0], answer: given?.typed }
        settle(id, prompts.fill(id, { action: 'accept', content }))
      },
    }
  }

  function stateAfter(last: Entry | undefined): ThreadState {
    if (last?.kind === 'notice') return 'failed'
    if (last?.kind === 'agent') return task.status === 'ongoing' ? 'open' : 'answered'
    return task.status === 'rejected' ? 'cancelled' : 'open'
  }

  return {
    read() {
      const replies = new Set(repliesIn(task.messages))
      const shown = task.messages.filter(said => said.sender === 'human' || said.metadata || replies.has(said))
      const latest = shown.findLast(said => said.sender === 'agent')
      const entries = shown.map(said => entryOf(said, said === latest))
      return { state: stateAfter(entries.at(-1)), entries: [{ kind: 'person', text: task.body }, ...entries] }
    },
    followUp: async text => workspace.respond(task, 'text', text),
    cancel: async () => workspace.respond(task, 'reject'),
  }
}
