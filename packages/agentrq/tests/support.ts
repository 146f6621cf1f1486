import { AgentRqServer, calls, Dsh, repliesIn, until } from '@workhitch/dsh-testkit'

export const QUICK = { reconnect: { initialDelayMs: 100, maxDelayMs: 1000 } }

const FLAT_NAMES = { updateStatus: 'updateTaskStatus', reply: 'reply', create: 'createTask', get: 'getTask' }

/** A call to the workspace, by the tool names that the request offers. It is about the request's own task. */
export const acts =
  (action, fields, serverName = 'agentrq') =>
  request => {
    const prefix = `mcp__${serverName}__`
    const taskId = action === 'create' ? undefined : /Task id: (\w+)/.exec(request.prompt)?.[1]
    if (request.tools.includes(`${prefix}task`))
      return calls(`${prefix}task`, { action, payload: { taskId, ...fields } })
    return calls(prefix + FLAT_NAMES[action], { [action === 'reply' ? 'chatId' : 'taskId']: taskId, ...fields })
  }

export const completes = serverName => acts('updateStatus', { status: 'completed' }, serverName)

/** Does something that takes the link down, and waits until it is ready again. */
export async function reconnecting(dsh, disturb) {
  const fromLine = dsh.process.lines.length
  await disturb()
  await dsh.waitForLine('workhitch: agentrq is ready', fromLine)
  await dsh.waitForLink('agentrq')
}

/** For a task in a stand-in's own memory. Resolves with the agent's replies. */
export function reaches(task, status, replyCount = 1) {
  return until(`"${status}" with ${replyCount} replies`, () => {
    const replies = repliesIn(task.messages).map(reply => reply.text)
    return task.status === status && replies.length >= replyCount && replies
  })
}

export async function startWorker(options = {}) {
  const server = await AgentRqServer.start()
  const rows = [{ id: 'agentrq', config: QUICK }]
  const dsh = await Dsh.start({ packages: ['core', 'agentrq'], env: server.env(), rows, ...options })
  await dsh.waitForLink('agentrq')
  const stop = async () => {
    await using _server = server
    await dsh[Symbol.asyncDispose]()
  }
  return { server, dsh, stop }
}
