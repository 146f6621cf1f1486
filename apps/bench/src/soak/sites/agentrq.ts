import { AgentRqServer, calls, type GENERATIONS, repliesIn } from '@workhitch/dsh-testkit'
import { type Ending, LINK_TIMEOUT_MS, type Order, type Site } from '../site.ts'

type Task = ReturnType<AgentRqServer['workspace']['create']>

const ROW = {
  maxRunningRuns: 6,
  requestTimeoutMs: LINK_TIMEOUT_MS,
  silenceTimeoutMs: LINK_TIMEOUT_MS,
  reconnect: { initialDelayMs: 100, maxDelayMs: 1000 },
}

export async function startAgentRq(generation: (typeof GENERATIONS)[number]): Promise<Site> {
  const server = await AgentRqServer.start({ generation, pingIntervalMs: 500 })
  const { workspace } = server
  let url = server.mcpUrl
  const postedAtMs = new WeakMap<object, number>()
  const post = workspace.postAsAgent.bind(workspace)
  workspace.postAsAgent = (...args) => {
    const message = post(...args)
    postedAtMs.set(message, Date.now())
    return message
  }

  /** `span` is the part of the thread between this message and the next one. */
  function orderOf(task: Task, span: { from: number; to?: number }): Order {
    const messages = (): Task['messages'] => task.messages.slice(span.from, span.to)
    const card = (): Record<string, unknown> | undefined => messages().findLast(({ metadata }) => metadata)?.metadata
    let isRejected = false
    return {
      receipt: () => 'accepted',
      endings() {
        const replies = repliesIn(messages()).map((reply): Ending => {
          const { text } = reply
          return { state: text.startsWith('[Worker]') ? 'failed' : 'completed', text, sentAtMs: postedAtMs.get(reply) }
        })
        // A person's rejection is the ending, and gets no reply.
        return isRejected && replies.length === 0 ? [{ state: 'cancelled', text: '' }] : replies
      },
      redeliver() {
        workspace.announce(task)
        workspace.offer(task)
        workspace.respond(task, 'text')
      },
      cancel() {
        isRejected = true
        workspace.respond(task, 'reject')
      },
      isAsking: () => card()?.status === 'pending',
      decide: allow =>
        void server.prompts.decide(String(card()?.request_id ?? card()?.requestId), allow ? 'allow' : 'deny'),
    }
  }

  return {
    servers: [server],
    env: {},
    rows: settings => [{ id: 'agentrq', config: { ...ROW, ...settings, url } }],
    canSend: () => true,
    open() {
      let task: Task | undefined
      let span: { from: number; to?: number } = { from: 0 }
      return body => {
        if (task) {
          span.to = task.messages.length
          span = { from: span.to }
          workspace.respond(task, 'text', body)
        }
        task ??= workspace.create({ title: 'A task', body })
        return orderOf(task, span)
      }
    },
    toolCall({ isLast }, { prompt }) {
      const payload = { taskId: /Task id: (\w+)/.exec(prompt)?.[1], status: 'completed' }
      if (!isLast) return []
      if (generation === 'flat') return calls('mcp__agentrq__updateTaskStatus', payload)
      return calls('mcp__agentrq__task', { action: 'updateStatus', payload })
    },
    expireToken() {
      server.replaceToken()
      return () => void (url = server.mcpUrl)
    },
    cancelsOnlyBegunRuns: true,
    secrets: () => server.tokens,
    received: () => server.calls.map(call => call.body).join('\n'),
    // The server announces no new task while one is ongoing.
    complaints: () =>
      [...workspace.tasks.values()].flatMap(({ status, body }) =>
        status === 'ongoing' ? `the task "${body}" is left ongoing` : [],
      ),
  }
}
