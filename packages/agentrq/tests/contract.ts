// AgentRQ as the contract suite sees it. Each generation has a spec file, so that the two run side by side.
import { AgentRqServer, repliesIn } from '@workhitch/dsh-testkit'
import { describeAsking, describeContract } from '@workhitch/dsh-testkit/contract'

const RECONNECT = { initialDelayMs: 100, maxDelayMs: 1000 }

const isQuestion = ({ text }) => /^ *1\. /m.test(text)
const isEnding = message => !isQuestion(message) && !message.text.includes('Nobody answered')

async function start(generation) {
  // While a task is ongoing the server announces no other, so a worker with more slots finds them at a ping.
  const server = await AgentRqServer.start({ generation, pingIntervalMs: 500 })
  const { workspace } = server
  const rows = settings => [{ id: 'agentrq', config: { ...settings, reconnect: RECONNECT } }]

  /** A permission card, a form, or a question in the thread. */
  function request(task, { text, metadata = {} }) {
    const id = metadata.request_id ?? metadata.requestId
    const decides = behavior => async () => server.prompts.decide(id, behavior)
    return {
      text: text + JSON.stringify(metadata),
      allow: decides('allow'),
      deny: decides('deny'),
      answerUnclearly: decides('Allow!'),
      choose: async choice =>
        id
          ? server.prompts.fill(id, { action: 'accept', content: { choice } })
          : workspace.respond(task, 'text', choice),
    }
  }

  /** A task's nth reply answers its nth message. Replies beyond the last message count as that one's repeats. */
  function assignment(task, index) {
    const isLast = () => task.messages.filter(message => message.sender === 'human').length === index
    return {
      endings: () =>
        repliesIn(task.messages)
          .filter(isEnding)
          .slice(index, isLast() ? undefined : index + 1)
          .map(({ text }) => ({ state: text.startsWith('[Worker]') ? 'failed' : 'completed', text })),
      requests: () =>
        task.messages.filter(shown => shown.metadata || isQuestion(shown)).map(shown => request(task, shown)),
      async redeliver() {
        workspace.announce(task)
        workspace.offer(task)
        workspace.respond(task, 'text')
      },
      async followUp(text) {
        workspace.respond(task, 'text', text)
        return assignment(task, task.messages.filter(message => message.sender === 'human').length)
      },
    }
  }

  return {
    server,
    rows,
    env: server.env(),
    sender: 'human',
    keepsQueue: true,
    repeatsCards: generation === 'flat',
    showsLastStepOnly: true,
    assign: async body => assignment(workspace.create({ title: 'A task', body }), 0),
    refuseCredential(dsh) {
      server.replaceToken()
      void server.restart()
      return () => dsh.setRows(rows({ url: server.mcpUrl }))
    },
    stallConfirmation() {
      workspace.postAsAgent = (...args) => {
        delete workspace.postAsAgent
        server.faults.stall('to-client')
        return workspace.postAsAgent(...args)
      }
    },
    sendRubbish() {
      const push = params => JSON.stringify({ method: 'notifications/claude/channel', params })
      const rubbish = ['', '{', 'null', '[]', '{"id":1}', '{"id":2,"method":"x"}', push(7), push({ content: 'x' })]
      rubbish.push(push({ content: 'For no task.', meta: { chat_id: '0zzzzzzzzzz' } }))
      for (const stream of server.sessions.streams) stream.write(rubbish.map(data => `data: ${data}\n\n`).join(''))
    },
    secrets: () => server.tokens,
    received: () => server.calls.map(call => call.body).join('\n'),
  }
}

export function describeContractFor(generation, profile) {
  const network = { id: 'agentrq', packages: ['core', 'agentrq'], profile }
  describeContract({ ...network, start: () => start(generation) })
  // A task that waits for a person is still ongoing, and keeps its place.
  describeAsking({ ...network, start: async () => ({ ...(await start(generation)), maxRunningRuns: 1 }) })
}
