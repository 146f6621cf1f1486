// Each network: the least that it needs installed, and how a person there gets one answer.
// `env` adds to the stand-ins' variables, and `besideBundle` names the plugins that the meta-bundle leaves out.
import {
  AgentRqServer,
  BcnServer,
  OrgxGateway,
  OrgxMcpServer,
  Person,
  ROOT_TOKEN,
  until,
  VkServer,
} from '@workhitch/dsh-testkit'
import { expect } from 'vitest'

export const NETWORKS = [
  {
    id: 'bcn',
    folders: ['core', 'bcn-transport', 'bcn'],
    standIns: [BcnServer],
    async ask(server, prompt) {
      const { text } = await (await server.send(prompt)).ended()
      expect(server.bots).toMatchObject([{ name: 'Workhitch', owner: 'human_ada' }])
      expect(server.rejections).toEqual([])
      return text
    },
  },
  {
    id: 'agentrq',
    folders: ['core', 'agentrq'],
    standIns: [AgentRqServer],
    async ask(server, prompt) {
      const task = await (await Person.signIn(server.url, ROOT_TOKEN, 'Do small sums.')).createTask(prompt)
      return until("the agent's reply", async () => (await task.read()).replies[0])
    },
  },
  {
    id: 'orgx-peer',
    folders: ['core', 'orgx-mcp', 'orgx-peer'],
    standIns: [OrgxGateway, OrgxMcpServer],
    env: { ORGX_WORKSPACE_ROOT: '.' },
    async ask(server, prompt) {
      const run = server.dispatch(prompt)
      expect(await run.event('receipt')).toMatchObject({ outcome_kind: 'awaiting_review' })
      expect(server.violations).toEqual([])
      return run.text
    },
  },
  {
    id: 'vk',
    folders: ['core', 'vk'],
    standIns: [VkServer],
    besideBundle: ['vk'],
    async ask(server, prompt) {
      const chat = server.chats.direct(server.user)
      chat.write(prompt)
      return (await chat.message()).text
    },
  },
]

/** Starts the network's stand-ins. The first is the one that a person talks to. */
export async function startNetwork({ id, standIns, env, ask }) {
  const resources = new AsyncDisposableStack()
  const servers = await Promise.all(standIns.map(async standIn => resources.use(await standIn.start())))
  return {
    id,
    env: Object.assign({}, ...servers.map(server => server.env()), env),
    ask: prompt => ask(servers[0], prompt),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  }
}
