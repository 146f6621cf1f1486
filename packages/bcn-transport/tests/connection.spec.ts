import { DispatchError, RequestError, until } from '@workhitch/dsh-testkit'
import { describe, expect, it } from 'vitest'
import { sharedDsh, startServer } from './bench.ts'

const openBot = sharedDsh()
const IMPATIENT = { heartbeatIntervalMs: 1000, connectionTimeoutMs: 1000 }

async function start({ serverOptions, prepare, ...config } = {}) {
  const server = await startServer(serverOptions)
  const session = server.addBot().storedSession(server.url)
  prepare?.(server)
  return { server, bot: await openBot({ enabled: true, session, ...config }) }
}

async function connected(options) {
  const { server, bot } = await start(options)
  await bot.status('ready')
  return { server, bot, connection: await server.connected() }
}

async function reconnected({ server, bot }, after) {
  const connection = await server.connected({ after })
  await connection.request('later', {})
  await bot.status('ready')
  return connection
}

const chat = (run, state, content) => ({ runId: run.id, sessionId: run.session, state, content })

describe('requests from the server', () => {
  it('are held when they overtake the answer to bot.connect', async () => {
    let early
    const { server, bot } = await connected({
      prepare(server) {
        const connect = server.methods.get('bot.connect')
        server.methods.set('bot.connect', (connection, params) => {
          const answer = connect(connection, params)
          early = server.post('hello')
          return answer
        })
      },
    })
    expect((await early.acknowledged()).payload).toEqual({ run_id: early.id })
    expect((await bot.call('seen')).log).toEqual(['connecting', 'connection', 'ready', 'chat.send'])
    expect(server.requests('bot.connect')).toEqual([
      {
        bot_id: server.bot.id,
        token: server.bot.token,
        protocol_version: 3,
        client_kind: 'deepseek-harness-channel-bcn',
      },
    ])
  })

  it('always get an answer, and rubbish between them does no harm', async () => {
    const { server, connection } = await connected({ maxFrameBytes: 50_000 })
    const errorOf = async (method, params = {}) => (await connection.request(method, params)).error
    for (const rubbish of ['', '{', 'null', '[]', '{"type":"res","id":"error"}', Buffer.from([0xff])]) {
      connection.sendRaw(rubbish)
    }
    connection.send({ type: 'event', event: 'news' })
    expect(await errorOf('chat.history')).toMatchObject({ code: 'NOT_FOUND' })
    expect(await errorOf('throws')).toMatchObject({ code: 'INTERNAL_ERROR' })
    expect(await errorOf('rejects')).toEqual({ code: 'INTERNAL_ERROR', message: 'the disk is full' })
    expect((await errorOf('huge')).message).toMatch(/at most 50000 can be sent/)
    expect(await errorOf(7)).toEqual({ code: 'INVALID_REQUEST', message: 'the frame is malformed' })
    expect((await errorOf('later', { text: 'x'.repeat(20_000_000) })).message).toMatch(/takes at most 50000/)
    expect((await connection.request('later', { n: 1 })).payload).toEqual({ n: 1 })
    expect([server.connections.length, server.rejections]).toEqual([1, []])
  })
})

describe('events', () => {
  it('each get their own verdict, though the server names none of them', async () => {
    const { server, bot } = await connected()
    const run = await server.send('hello')
    server.rejectNextEvent(event => event.payload.content === 'unlucky')
    const results = await bot.call(
      'emit',
      chat(run, 'delta', 'A'),
      { ...chat(run, 'delta', 'B'), runId: 'nobody' },
      chat(run, 'nonsense'),
      chat(run, 'delta', 'unlucky'),
      chat(run, 'final', 'A\\ud83d \ud83d'),
      chat(run, 'delta', 'late'),
    )
    expect(results.map(result => result.reason ?? result.kind)).toEqual([
      'confirmed',
      'unknown-run',
      'invalid',
      'other',
      'confirmed',
      'run-ended',
    ])
    expect(run.reply).toBe('A\\ud83d \uFFFD')
  })

  it('carry three million Chinese characters by default', async () => {
    const { server, bot } = await connected()
    const run = await server.send('hello')
    const answer = '答'.repeat(3_000_000)
    expect(await bot.call('emit', chat(run, 'final', answer))).toEqual([{ kind: 'confirmed' }])
    expect(run.reply === answer).toBe(true)
  })

  it("learn a gateway's limit, so that one frame cannot end every socket", async () => {
    const world = await connected({ serverOptions: { maxMessageBytes: 20_000 } })
    const run = await world.server.send('hello')
    const emit = async length => (await world.bot.call('emit', chat(run, 'final', 'x'.repeat(length))))[0]
    expect(await emit(30_000)).toEqual({ kind: 'lost' })
    await reconnected(world, world.connection)
    const refused = await emit(30_000)
    expect(refused.kind).toBe('too-large')
    expect(await emit(30_000 - (refused.bytes - refused.limitBytes))).toEqual({ kind: 'confirmed' })
  })

  it('signal congestion, stay bounded, and are lost with the socket', async () => {
    const world = await connected()
    const { server, bot } = world
    const run = await server.send('hello')
    const deltas = Array.from({ length: 5000 }, () => chat(run, 'delta', 'x'))
    const kinds = (await bot.call('emit', ...deltas)).map(result => result.kind)
    expect(kinds.lastIndexOf('confirmed') + 1).toBe(kinds.indexOf('lost'))
    expect(run.streamed).toHaveLength(kinds.indexOf('lost'))
    expect((await bot.call('seen')).congested).toBe(false)

    server.faults.stall()
    const emitting = bot.call('emit', chat(run, 'delta', 'x'.repeat(2_000_000)))
    await until('congestion', async () => (await bot.call('seen')).congested)
    await server.faults.cut()
    expect(await emitting).toEqual([{ kind: 'lost' }])
    await reconnected(world, world.connection)
    expect(await bot.call('emit', chat(run, 'final', ''))).toEqual([{ kind: 'confirmed' }])
  })

  it('are not confirmed by a server that has lost the Bot', async () => {
    const { server, bot } = await connected()
    const run = await server.send('hello')
    server.methods.set('bot.status', () => {
      throw new RequestError('not_registered', 'who?')
    })
    expect(await bot.call('emit', chat(run, 'final', ''))).toEqual([{ kind: 'lost' }])
  })
})

it('tells a refused request from one that was never sent and one whose outcome is unknown', async () => {
  const { server, bot } = await connected({ maxFrameBytes: 50_000 })
  const outcomeOf = (...args) => bot.call('request', ...args).catch(({ code, outcome }) => `${code} ${outcome}`)
  server.methods.set('echo', (_connection, params) => params)
  server.methods.set('long', () => 'x'.repeat(60_000))
  server.methods.set('odd', () => {
    throw new DispatchError('bad params')
  })
  expect(await outcomeOf('echo', { n: 1 })).toEqual({ n: 1 })
  expect(await outcomeOf('nope', {})).toBe('unknown_method refused')
  expect(await outcomeOf('odd', {})).toBe('dispatch_error refused')
  expect(await outcomeOf('long', {})).toBe('BCN_TOO_LARGE unknown')
  expect(await outcomeOf('echo', { text: 'x'.repeat(60_000) })).toBe('BCN_TOO_LARGE not-sent')

  server.faults.stall('to-client')
  expect(await outcomeOf('echo', {}, { timeoutMs: 50 })).toBe('BCN_TIMEOUT unknown')
  const cutOff = outcomeOf('echo', { n: 2 })
  await until('the request', () => server.requests('echo').length === 3)
  server.faults.down()
  expect(await cutOff).toBe('BCN_NOT_CONNECTED unknown')
  expect(await outcomeOf('echo', {})).toBe('BCN_NOT_CONNECTED not-sent')
})

describe('the link', () => {
  it('beats with its load, and leaves a server that answers pings but no heartbeat', async () => {
    const { server } = await start(IMPATIENT)
    expect(await until('a heartbeat', () => server.requests('bot.status')[0])).toEqual({ status: 'busy', load: 2 })
    const deaf = await server.connected()
    server.methods.set('bot.status', () => new Promise(() => {}))
    await server.connected({ after: deaf })
    expect(deaf.isOpen).toBe(false)
  })

  it('notices a half-open socket, and waits until the server lets go of it', async () => {
    const { server, bot } = await connected(IMPATIENT)
    const stale = await until('a connection', () => {
      if (server.bot.connection) server.faults.halfOpen()
      return server.bot.connection
    })
    await bot.status('retrying', /already connected/)
    server.faults.closeHalfOpen()
    expect((await server.connected({ after: stale })).bot).toBe(server.bot)
  })

  it('waits as long as a 429 asks', async () => {
    const { server } = await connected({
      prepare: server => server.refuse({ status: 429, retryAfterSeconds: 1, times: 1 }),
    })
    expect(server.calls[1].atMs - server.calls[0].atMs).toBeGreaterThanOrEqual(1000)
  })

  it('comes back after a fail-over, but not after a move to webhook delivery', async () => {
    const world = await connected()
    const { server, bot } = world
    world.connection.close(1012, 'leadership_lost')
    await reconnected(world, world.connection)
    expect((await bot.call('seen')).statuses[2].cause).toContain('code 1012, leadership_lost')
    server.bot.kick()
    await bot.status('failed', /webhook/)
    await bot.call('close')
    await bot.call('open')
    await bot.status('failed', /webhook/)
    expect(server.connections).toHaveLength(3)
  })

  it('refuses a server without version 3, and masks a token that a refusal repeats', async () => {
    const { server, bot } = await start({
      prepare: server =>
        server.methods.set('bot.connect', (_connection, { token }) => {
          throw new DispatchError(`cannot look up ${token}`)
        }),
    })
    await bot.status('retrying', /cannot look up \[redacted\]$/)
    server.methods.set('bot.connect', () => ({ bot_uuid: server.bot.id, token: server.bot.token, protocol_version: 2 }))
    expect((await bot.status('failed', /version 3/)).remedy).toContain('upgrade')
  })
})
