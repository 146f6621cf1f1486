// The networks' stand-ins, each as a far side.
import {
  AgentRqServer,
  BcnServer,
  calls,
  newBcnSession,
  OrgxGateway,
  OrgxMcpServer,
  VkServer,
} from '@workhitch/dsh-testkit'
import { type Conversation, type FarSide, overhear } from './far-side.ts'

export async function bcn(): Promise<FarSide> {
  const server = await BcnServer.start()
  return {
    name: 'BCN',
    links: ['bcn'],
    env: server.env(),
    hasFollowUps: true,
    open() {
      const session = newBcnSession()
      return {
        say(text, onEnding) {
          const run = server.post(text, { session })
          overhear(run, 'accept', () => run.ending && onEnding(run.reply))
        },
      }
    },
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  }
}

/** A task's ending is its receipt, which follows its text. */
export async function orgx(): Promise<FarSide> {
  const [gateway, mcp] = await Promise.all([OrgxGateway.start(), OrgxMcpServer.start()])
  return {
    name: 'OrgX',
    links: ['orgx-mcp', 'orgx-peer'],
    env: { ...gateway.env(), ...mcp.env(), ORGX_WORKSPACE_ROOT: '.' },
    hasFollowUps: false,
    directories: Array.from({ length: 8 }, (_, index) => `repo-${index}`),
    open: directory => ({
      maxAnswerLength: 30_000,
      say(text, onEnding) {
        const run = gateway.dispatch('Benchmark', { description: text, repo_path: directory })
        overhear(run, 'record', () => run.outcomes.length > 0 && onEnding(run.text))
      },
    }),
    async [Symbol.asyncDispose]() {
      await Promise.all([gateway[Symbol.asyncDispose](), mcp[Symbol.asyncDispose]()])
    },
  }
}

/** The model does as the plugin instructs it: it sets its task to completed and answers, or answers and waits. */
export async function agentRq(): Promise<FarSide> {
  const server = await AgentRqServer.start()
  const { workspace } = server
  const listeners = new Map<string, (answer: string) => void>()
  overhear(workspace, 'postAsAgent', (task, text) => listeners.get(task.id)?.(text))

  function open({ completes }: { completes: boolean }): Conversation {
    let task: ReturnType<typeof workspace.create> | undefined
    const expected = completes ? 'completed' : 'ongoing'
    return {
      say(text, onEnding) {
        if (task) workspace.respond(task, 'text', text)
        const own = (task ??= workspace.create({ title: 'Benchmark', body: text }))
        listeners.set(own.id, answer => onEnding(own.status === expected ? answer : `The task was left ${own.status}.`))
      },
      errand: () =>
        completes && task?.status === 'ongoing'
          ? calls('mcp__agentrq__updateTaskStatus', { taskId: task.id, status: 'completed' })
          : undefined,
    }
  }

  return {
    name: 'AgentRQ',
    links: ['agentrq'],
    env: server.env(),
    hasFollowUps: true,
    open: () => open({ completes: true }),
    openLasting: () => open({ completes: false }),
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  }
}

export async function vk(): Promise<FarSide> {
  const server = await VkServer.start()
  return {
    name: 'VK',
    links: ['vk'],
    env: server.env(),
    hasFollowUps: true,
    open() {
      const peer = server.chats.group(server.user)
      let listener: ((answer: string) => void) | undefined
      overhear(peer.messages, 'push', message => listener?.(message.text))
      return {
        say(text, onEnding) {
          listener = onEnding
          peer.write(text)
        },
      }
    },
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  }
}
