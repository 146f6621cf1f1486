import { once } from 'node:events'
import { BcnServer, until } from '@workhitch/dsh-testkit'
import { afterEach, beforeEach, expect, it } from 'vitest'
import { WebSocket } from 'ws'

let server
beforeEach(async () => (server = await BcnServer.start({ pathPrefix: '/bcn', maxMessageBytes: 10_000 })))
afterEach(() => server[Symbol.asyncDispose]())

const register = query => fetch(`${server.url}/register?${new URLSearchParams(query)}`, { method: 'POST' })
const openSocket = () => new WebSocket(`${server.url}/ws/bot`).on('error', () => {})

async function connect(params = { token: (server.bots[0] ?? server.addBot()).token }) {
  const socket = openSocket()
  const frames = []
  socket.on('message', data => frames.push(JSON.parse(data)))
  await once(socket, 'open')
  const send = frame => socket.send(JSON.stringify(frame))
  const request = (method, params) => {
    const [id, from] = [crypto.randomUUID(), frames.length]
    send({ type: 'req', id, method, params })
    return until(method, () => frames.slice(from).find(frame => frame.id === id || frame.id === 'error'))
  }
  const post = (run, seq, fields, event = 'chat') =>
    send({ type: 'event', event, payload: { runId: run.id, sessionId: run.session, seq, ts: 1, ...fields } })
  /** Resolves with the event's rejection, if it has one. */
  const emit = async (...event) => {
    post(...event)
    const reply = await request('bot.status', {})
    return reply.error?.message
  }
  return { socket, frames, send, post, emit, hello: await request('bot.connect', { protocol_version: 3, ...params }) }
}

const delta = content => ({ state: 'delta', content })
const toolResult = { stream: 'tool', phase: 'result', name: 'bash', toolCallId: 'c1', result: {}, isError: false }

it('registers only with a valid token, and each Provider ref once', async () => {
  const scoped = { token: server.tokens.scoped(), 'bot-name': 'Dee', mode: 'plugin', provider_bot_ref: 'dsh-1' }
  const queries = [
    { token: server.tokens.legacy(), 'bot-name': '😀' },
    { token: server.tokens.legacy({ exp: 1 }), 'bot-name': 'Dee' },
    { token: `${server.tokens.legacy()}A`, 'bot-name': 'Dee' },
    { ...scoped, provider_bot_ref: 'a b' },
    { ...scoped, token: server.tokens.scoped({ provider_id: 'other' }) },
    scoped,
    scoped,
  ]
  const statuses = []
  for (const query of queries) statuses.push((await register(query)).status)

  expect(statuses).toEqual([400, 401, 401, 400, 404, 200, 409])
  expect((await fetch(new URL('/register', server.url), { method: 'POST' })).status).toBe(404)
})

it('keeps descriptor fields that a later call leaves empty', async () => {
  const bot = server.addBot()
  const headers = { authorization: `Bearer ${bot.token}`, 'content-type': 'application/json' }
  for (const fields of [
    { summary: 'SQL', skills: ['a'] },
    { summary: '', skills: ['b'] },
  ]) {
    await fetch(`${server.url}/bots/onboard`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ name: 'Dee', ...fields }),
    })
  }
  expect(bot).toMatchObject({ name: 'Dee', descriptor: { summary: 'SQL', skills: ['b'] } })
})

it('answers bot.connect by the state of the Bot', async () => {
  const bot = server.addBot()
  const claim = { bot_id: bot.id, token: bot.token }
  expect((await connect(claim)).hello.payload).toMatchObject({ is_new: false, token: claim.token })
  expect((await connect(claim)).hello.error.code).toBe('already_connected')
  expect((await connect({ protocol_version: 4 })).hello.error.code).toBe('unsupported_protocol_version')
  expect((await connect({ token: 'unknown' })).hello.payload.is_new).toBe(true)
  bot.kick()
  expect((await connect(claim)).hello.error.code).toBe('bot_delivery_is_provider')
  bot.revoke()
  expect((await connect(claim)).hello).toMatchObject({
    id: 'error',
    error: { message: expect.stringContaining('is already registered') },
  })
})

it('checks events in order, and forgets their seq with the socket', async () => {
  const first = await connect()
  const run = server.post('Hello')
  expect(await first.emit(run, 1, { ...toolResult, isError: undefined }, 'agent')).toContain('invalid V3 run event')
  expect(await first.emit({ ...run, id: 'other' }, 1, delta('a'))).toContain('runId is unknown')
  expect(await first.emit({ ...run, session: 'other' }, 1, delta('a'))).toContain('identity mismatch')
  server.rejectNextEvent()
  expect(await first.emit(run, 1, delta('a'))).toContain('could not be processed')
  expect(await first.emit(run, 1, delta('a'))).toBeUndefined()
  expect(await first.emit(run, 1, delta('a'))).toContain('duplicate or regressed')

  await server.restart()
  expect(() => server.post('Anyone?')).toThrow('not connected')
  const second = await connect()
  expect(await second.emit(run, 1, delta('a'))).toBeUndefined()
  expect(await second.emit(run, 2, { state: 'final' })).toBeUndefined()
  expect(await second.emit(run, 2, { state: 'final' })).toBeUndefined()
  expect(await second.emit(run, 3, { state: 'final' })).toContain('terminal or expired')
  expect(run.reply).toBe('aa')
})

it.for([
  [{ state: 'final' }, 'HC'],
  [{ state: 'final', content: 'HC!' }, 'HC!'],
  [{ state: 'final', content: 'C!' }, 'HC!'],
  [{ state: 'final', content: 'F' }, 'HCF'],
  [{ state: 'error', errorMessage: 'cause' }, 'cause'],
  [{ state: 'error', errorMessage: 'cause', content: 'partial' }, 'partial'],
])('shows %j after a closed and an open segment as %s', async ([ending, reply]) => {
  const client = await connect()
  const run = server.post('Hello')
  client.post(run, 1, delta('H'))
  client.post(run, 2, toolResult, 'agent')
  client.post(run, 3, delta('C'))
  client.post(run, 4, ending)
  await run.ended()
  expect(run.reply).toBe(reply)
})

it('refuses an abort reply that names another run', async () => {
  const client = await connect()
  const aborted = server.post('Hello').abort()
  const { id } = await until('the abort', () => client.frames.find(frame => frame.method === 'chat.abort'))
  client.send({ type: 'res', id, ok: true, payload: { aborted: true, aborted_run_ids: ['other'] } })
  await expect(aborted).rejects.toThrow('Bad chat.abort reply')
})

it('delivers stalled frames late, loses them in a cut, and keeps a half-open socket in its slot', async () => {
  const client = await connect()
  const run = server.post('Hello')
  for (const [seq, mend] of [() => server.faults.up(), () => server.faults.cut()].entries()) {
    server.faults.stall('to-server')
    client.post(run, seq, delta(`${seq}`))
    await server.faults.holding('to-server')
    expect(run.events).toHaveLength(seq)
    await mend()
    await until('the first delta', () => run.streamed === '0')
  }
  await until('the server to notice', () => !server.bot.connection)

  const second = await connect()
  server.faults.halfOpen()
  second.socket.terminate()
  expect((await connect()).hello.error.code).toBe('already_connected')
  server.faults.closeHalfOpen()
  await until('the server to notice', () => !server.bot.connection)
  expect(run.streamed).toBe('0')
})

it('refuses an upgrade as often as told, and closes on an oversized message', async () => {
  server.refuse({ route: 'GET /ws/bot', status: 429, retryAfterSeconds: 2, times: 1 })
  const [, response] = await once(openSocket(), 'unexpected-response')
  expect(response).toMatchObject({ statusCode: 429, headers: { 'retry-after': '2' } })

  const { socket } = await connect()
  socket.send('x'.repeat(10_001))
  expect((await once(socket, 'close'))[0]).toBe(1009)
})
