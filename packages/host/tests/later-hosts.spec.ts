// No 0.2 build is run here. These are 0.2's documented shapes, built by hand on a real Cordis context.
import { Context } from '@deepseek-ai/cordis'
import { expect, it } from 'vitest'
import {
  answerPage,
  currentProfile,
  followTurns,
  hasBackgroundWork,
  interceptPrograms,
  isRelayed,
  onCredentialChange,
  openAgent,
  relayedMessage,
  stopBackgroundWork,
} from '../src/index.ts'
import { callHost, showSession } from '../src/page.ts'

function hostWith(services) {
  const ctx = new Context()
  for (const [name, service] of Object.entries(services)) ctx.provide(name, service)
  return ctx
}

const agentOf = (id, version = 4) => ({ id, session: { id, header: { version } } })

it.each([
  [0, { kind: 'plugin', plugin: 'workhitch', form: 'relay' }],
  [4, { kind: 'plugin:workhitch', form: 'relay' }],
])('gives a message the source that log format %i accepts', (version, source) => {
  const message = relayedMessage(agentOf('s', version), 'Hello')
  expect(message.source).toEqual(source)
  expect([isRelayed(message), isRelayed({ source: { kind: 'plugin', plugin: 'other' } })]).toEqual([true, false])
})

it('hears text from the stream feed, and a tool result that is a message of its own', () => {
  const ctx = new Context()
  const agent = agentOf('s')
  const heard = []
  followTurns(ctx, (_session, event) => void heard.push(event))
  const frames = [
    { type: 'start', attemptId: 'a', revision: 1, turn: 1, step: 1 },
    { type: 'chunk', attemptId: 'a', revision: 2, chunk: { type: 'reasoning-delta', text: 'private' } },
    { type: 'chunk', attemptId: 'a', revision: 3, chunk: { type: 'text-delta', text: 'Hi' } },
  ]
  for (const frame of frames) ctx.emit('agent/assistant-stream', { agent, frame })
  const message = {
    role: 'tool',
    toolCallId: 'c1',
    source: { callId: 'c1' },
    content: [{ type: 'text', text: 'No.' }],
    isError: true,
  }
  ctx.emit('session/event', agent.session, { type: 'tool/result', data: { turn: 1, step: 1, message } })

  expect(heard).toEqual([
    { type: 'chunk', text: '' },
    { type: 'chunk', text: 'Hi' },
    { type: 'tool-result', callId: 'c1', text: 'No.', isError: true },
  ])
})

it('resumes a stored session with its last preset and model, and creates any other', async () => {
  const calls = []
  const events = [
    { type: 'agent-preset/selected', data: { agentPreset: 'switched' } },
    {
      type: 'request/header',
      data: { header: { config: { provider: 'p', model: 'recorded', reasoningEffort: 'high' } } },
    },
  ]
  const make = kind => async options => {
    calls.push([kind, options.agentOptions])
    await options.setup(new Context(), agentOf('s'))
    return { agent: agentOf('s'), dispose: async () => {} }
  }
  const ctx = hostWith({
    agents: { get: () => undefined, resume: make('resume'), create: make('create') },
    agentDefaultModel: { currentSelection: () => ({ provider: 'p', model: 'default' }) },
    agentPresets: {
      resolve: async (id = 'standard') => ({ id }),
      mount: async (_scope, id) => calls.push(['mount', id]),
    },
    sessionPersistence: {
      stat: async id => (id === 'stored' ? { revision: 1 } : undefined),
      open: async () => ({
        header: { agentPreset: 'first' },
        read: async () => ({ events }),
        close: async () => calls.push(['close']),
      }),
    },
  })

  await openAgent(ctx, { sessionId: 'stored', cwd: '/project', model: 'configured' })
  await openAgent(ctx, { sessionId: 'new', cwd: '/project' })
  expect(calls).toEqual([
    ['close'],
    ['resume', { provider: 'p', model: 'recorded', reasoningEffort: 'high' }],
    ['mount', 'switched'],
    ['create', { provider: 'p', model: 'default' }],
    ['mount', 'standard'],
  ])
})

it('asks for jobs by session id', () => {
  const killed = []
  const jobs = [
    { id: 'old', owner: 's', status: 'running', startedAt: 1 },
    { id: 'new', owner: 's', status: 'running', startedAt: 9 },
    { id: 'shared', status: 'running', startedAt: 9 },
  ]
  const ctx = hostWith({
    agents: { list: () => [] },
    jobs: {
      readAt() {},
      list: caller => (typeof caller === 'string' ? jobs : []),
      kill: (id, caller) => killed.push([id, caller]),
    },
  })
  stopBackgroundWork(ctx, agentOf('s'), 5, 'stopped')
  expect(killed).toEqual([['new', 's']])
  expect([hasBackgroundWork(ctx, agentOf('s')), hasBackgroundWork(ctx, agentOf('other'))]).toEqual([true, false])
})

it("reads the profile's own facts, and hears the renamed credential event", () => {
  const ctx = hostWith({ profileContext: { name: 'desk', home: '/home/dsh', dir: '/elsewhere' } })
  const changed = []
  onCredentialChange(ctx, name => void changed.push(name))
  ctx.emit('credentials/reference-updated', 'TOKEN')
  expect([currentProfile(ctx), changed]).toEqual([{ name: 'desk', home: '/home/dsh' }, ['TOKEN']])
})

it('replaces the command line of a sandbox that answers with a promise, until it is undone', async () => {
  const ctx = hostWith({
    agents: { get: agentOf, currentInitiator: () => undefined },
    sandbox: { confine: async argv => ({ argv: ['usual', ...argv], enforcement: 'full' }) },
  })
  const undo = interceptPrograms(ctx, agent =>
    agent.id === 'remote' ? { confine: argv => ['fenced', ...argv] } : undefined,
  )
  const confine = sessionId => ctx.get('sandbox').confine(['ls'], { sessionId })

  expect(await confine('remote')).toEqual({ argv: ['fenced', 'ls'], enforcement: 'full' })
  expect((await confine('local')).argv).toEqual(['usual', 'ls'])
  undo()
  expect((await confine('remote')).argv).toEqual(['usual', 'ls'])
})

it("answers the page under DSH's /api, and opens a session through the workspace", async () => {
  const registered = Promise.withResolvers()
  const opened = []
  answerPage(hostWith({ webServer: {}, connection: { fetch: { register: registered.resolve } } }), 'sums', terms => {
    if (terms.length === 0) throw new Error('nothing to add')
    return terms[0] + terms[1]
  })
  const route = await registered.promise
  const post = body => route.fetch(new Request(`http://localhost${route.path}`, { method: 'POST', body }))
  async function call(channel, method, payload) {
    const reply = await (await post(JSON.stringify({ type: 'client-request', rpcId: 'r', method, payload }))).json()
    expect([`${channel}/${method}`, reply.type, reply.rpcId]).toEqual([route.path, 'server-response', 'r'])
    return reply.result
  }
  const page = hostWith({ connection: { rpc: { call } }, uiWorkspace: { openSession: id => opened.push(id) } })

  expect(route.path).toBe('/api/sums/call')
  expect(await callHost(page, 'sums', [2, 3])).toBe(5)
  await expect(callHost(page, 'sums', [])).rejects.toThrow('nothing to add')
  expect((await post('{')).status).toBe(400)
  showSession(page, 's')
  expect(opened).toEqual(['s'])
})
