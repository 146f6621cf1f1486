import { randomUUID } from 'node:crypto'
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { OrgxGateway, OrgxMcpServer } from '@workhitch/dsh-testkit'
import { describeAsking, describeContract } from '@workhitch/dsh-testkit/contract'
import { afterAll, afterEach, beforeAll, expect } from 'vitest'

const STATES = { awaiting_review: 'completed', blocked: 'failed', abandoned: 'cancelled' }
const gateways = []
let mcp

beforeAll(async () => void (mcp = await OrgxMcpServer.start()))
afterAll(() => mcp[Symbol.asyncDispose]())
afterEach(() => expect(gateways.flatMap(gateway => gateway.violations)).toEqual([]))

const asSeen = decision => ({
  text: [decision.request.question, decision.request.context].join('\n'),
  allow: () => decision.choose('Allow once'),
  deny: () => decision.choose('Deny'),
  answerUnclearly: () => decision.resolve({ answer: 'do not allow_once' }),
  choose: label => decision.choose(label),
})

async function start() {
  const server = await OrgxGateway.start()
  gateways.push(server)
  const { ORGX_API_KEY, ...variables } = server.env()
  const env = { ...variables, ...mcp.env(), ORGX_WORKSPACE_ROOT: '.' }
  let runsSideBySide = false

  async function assign(text, dsh) {
    // Runs in one directory take turns.
    const repo_path = runsSideBySide ? mkdtempSync(join(dsh.workspace, 'repo-')) : undefined
    const run = server.dispatch(text, { repo_path, initiative_id: randomUUID() })
    await server.flushed()
    return {
      // The gateway keeps one result for a run, so only another outcome is a second ending.
      endings: () => run.outcomes.map(outcome => ({ state: STATES[outcome], text: run.text })),
      redeliver: () => (run.send(), server.flushed()),
      cancel: () => run.cancel(),
      requests: () => run.decisions.map(asSeen),
    }
  }

  return {
    server,
    env,
    assign,
    credentials: { ORGX_API_KEY },
    showsLastStepOnly: true,
    maxAnswerLength: 32_000,
    rows(settings) {
      runsSideBySide = settings.maxRunningRuns > 1
      return [{ id: 'orgx-peer', config: { ...settings, presenceIntervalMs: 1000 } }]
    },
    linkEdits: [{ id: 'orgx-mcp', config: { toolCallTimeoutMs: 30_000 } }],
    refuseCredential(dsh) {
      server.key += '-rotated'
      return () => dsh.home.writeCredentials({ ORGX_API_KEY: server.key })
    },
    sendRubbish() {
      const bare = [
        '{"kind":"task.dispatch"}',
        '{"kind":"task.cancel","run_id":"unknown"}',
        '{"kind":"new","run_id":"x"}',
      ]
      for (const data of ['', '{', 'null', '[]', ...bare, Uint8Array.of(255)]) server.socket.send(data)
    },
    secrets: () => [ORGX_API_KEY, server.key, env.ORGX_MCP_ACCESS_TOKEN],
    received: () => JSON.stringify([server.heartbeats, [...server.runs.values()].map(run => run.events)]),
  }
}

const network = { id: 'orgx-peer', packages: ['core', 'orgx-mcp', 'orgx-peer'], start }
describeContract(network)
// These cases share one directory, which a run keeps while it waits for a person.
describeAsking({ ...network, start: async () => ({ ...(await start()), maxRunningRuns: 1 }) })
