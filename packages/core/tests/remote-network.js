// A network with no protocol of its own: each line on its socket is a call to the handle, an event or a delivery.
import { once } from 'node:events'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const inject = ['workhitch', 'agents']

export function apply(ctx, config) {
  const id = ctx.fiber.entry.options.id
  const { liveText, reportsOwnTurns, reserves } = config
  const start = network => startDriver(ctx, id, config.port, network)
  ctx.effect(() => ctx.workhitch.register({ id, configured: true, settings: config, liveText, reportsOwnTurns, start }))
  if (reserves) ctx.effect(() => ctx.workhitch.reserve({ network: id, ...reserves }))
}

async function startDriver(ctx, id, port, network) {
  const socket = connect(port, '127.0.0.1')
    .setNoDelay()
    .on('error', () => {})
  await once(socket, 'connect')
  const write = message =>
    new Promise(resolve => socket.write(`${JSON.stringify({ network: id, ...message })}\n`, resolve))
  const pending = new Map()
  const methods = { ...network, ...probes(ctx, network) }

  async function hear({ type, id: callId, method, args, result, error }) {
    if (type === 'reply')
      return error ? pending.get(callId).reject(new Error(error)) : pending.get(callId).resolve(result)
    try {
      await write({ type: 'reply', id: callId, result: await methods[method](...args) })
    } catch (failure) {
      await write({ type: 'reply', id: callId, error: failure.message })
    }
  }

  createInterface(socket)
    .on('error', () => {})
    .on('line', line => void hear(JSON.parse(line)))
  await write({ type: 'hello' })
  network.setStatus({ state: 'ready' })
  return {
    onRunEvent: (run, event) => void write({ type: 'event', run, event }),
    deliver(delivery) {
      const callId = crypto.randomUUID()
      pending.set(callId, Promise.withResolvers())
      void write({ type: 'delivery', id: callId, delivery })
      return pending.get(callId).promise
    },
    stop: () => once(socket.end(), 'close').catch(() => {}),
  }
}

/** What a test needs to see of DSH, or to do in it as another plugin would. */
function probes(ctx, network) {
  const localMessage = text => createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } })
  let flushCount = 0
  ctx.on('session/flush', () => {
    flushCount++
  })
  const lookUp = async path => {
    const target = await ctx.get('fs').resolve(path)
    return { ...target, ...(await ctx.get('fs').stat(target)) }
  }
  return {
    flushCount: () => flushCount,
    lookUp(paths, sessionId) {
      const all = () => Promise.all(paths.map(path => lookUp(path).catch(error => ({ error: error.message }))))
      return sessionId ? ctx.agents.withInitiator(ctx.agents.get(sessionId), all) : all()
    },
    operator: (method, ...args) => ctx.workhitch.operator[method](...args),
    cursor: (method, ...args) => network.cursors[method](...args),
    attach: (run, name, text) => network.saveAttachment(run, name, Buffer.from(text)),
    flush: sessionId => ctx.get('sessions').flush(ctx.agents.get(sessionId).session),
    liveSessions: () => ctx.agents.list().map(agent => agent.id),
    sessionEvents: sessionId =>
      ctx.agents.get(sessionId).session.events.filter(event => event.type !== 'assistant/chunk'),
    sessionHeader: sessionId => ctx.agents.get(sessionId).session.header,
    workspaces: () =>
      ctx
        .get('workspaceRegistry')
        .list()
        .map(({ path, sessionIds }) => ({ path, sessionIds })),
    async openLocally(sessionId) {
      const agentOptions = ctx.get('agentDefaultModel').currentSelection()
      await ctx.agents.create({ sessionId, meta: { cwd: process.cwd() }, agentOptions })
    },
    command: async (sessionId, line) =>
      (await ctx.get('commands').execute(ctx.agents.get(sessionId), line, [], new AbortController().signal)).result,
    typeLocally: (sessionId, text) => ctx.agents.get(sessionId).followup(localMessage(text)),
    stopLocally: sessionId => ctx.agents.get(sessionId).cancel({ kind: 'user' }, { keepInbox: true }),
  }
}
