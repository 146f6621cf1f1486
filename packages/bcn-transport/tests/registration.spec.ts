import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sendJson, until } from '@workhitch/dsh-testkit'
import { describe, expect, it } from 'vitest'
import { sharedDsh, startServer } from './bench.ts'

const openBot = sharedDsh()
const callsTo = (server, route) => server.calls.filter(call => call.route === route)
const registrations = server => callsTo(server, 'POST /register')

async function reopen(bot) {
  await bot.call('close')
  await bot.call('open')
}

describe('registration', () => {
  it('registers once under a path prefix, and stores the Bot Session in the official format', async () => {
    const server = await startServer({ pathPrefix: '/bcn' })
    const token = server.tokens.legacy()
    const bot = await openBot({
      endpoint: ` ${server.url.replace('http', 'WS')}/ws/bot\r`,
      botName: ' 小艾 & Co ',
      token,
    })
    await bot.status('ready')
    expect(server.bot.name).toBe('小艾 & Co')
    expect(bot.stored()).toEqual(JSON.parse(server.bot.storedSession(server.url)))
    expect(new Set((await bot.call('seen')).secrets)).toEqual(new Set([token, server.bot.token]))

    await bot.configure({ enabled: true, endpoint: '' })
    await bot.status('ready')
    expect(server.calls.map(call => call.route)).toEqual(['POST /register', 'GET /ws/bot', 'GET /ws/bot'])
    expect(server.rejections).toEqual([])
  })

  it("stops at a 409 when a Provider Bot's first answer was lost, and goes on as the remedy says", async () => {
    const server = await startServer()
    const register = server.routes.get('POST /register')
    server.routes.set('POST /register', (call, response) => {
      server.routes.set('POST /register', register)
      return register(call, response.destroy())
    })
    const bot = await openBot({ endpoint: server.url, botName: 'Ada', token: server.tokens.scoped() })
    const { remedy } = await bot.status('failed', /does not give out its token again/)
    expect(server.bots).toHaveLength(1)
    expect(bot.stored('_REGISTRATION')).toEqual({
      providerId: 'prv_1',
      owner: 'human_ada',
      endpoint: `${server.url}/`,
      botName: 'Ada',
      providerBotRef: server.bot.registration.providerBotRef,
    })

    await bot.configure({ endpoint: server.url, botName: 'Eve' })
    await bot.status('failed', /begun with another botName/)
    expect(registrations(server)).toHaveLength(2)

    expect(remedy).toContain(`remove ${bot.botSessionRef}_REGISTRATION`)
    await bot.call('credential', `${bot.botSessionRef}_REGISTRATION`)
    await bot.status('ready')
    expect(bot.stored()).toEqual(JSON.parse(server.bots[1].storedSession(server.url)))
  })

  it('names what is wrong with each token, never the token, and recovers when a good one is stored', async () => {
    const [server, stranger] = [await startServer(), await startServer()]
    const bot = await openBot({ endpoint: server.url })
    await bot.status('failed', /is not set/)
    const faults = [
      [server.tokens.legacy({ exp: 1 }), /expired at 1970/],
      [server.tokens.legacy().slice(0, -8), /not a whole BCN onboarding token/],
      [server.tokens.scoped({ auth_mode: undefined }), /not static_bearer/],
      [server.tokens.scoped({ allowed_modes: ['gateway'] }), /plugin mode/],
      [stranger.tokens.legacy(), /refused: .*HTTP 401.*invalid or has expired/],
    ]
    for (const [token, cause] of faults) {
      await bot.call('credential', bot.onboardingTokenRef, token)
      const status = await bot.status('failed', cause)
      expect(status.remedy).toContain(`as ${bot.onboardingTokenRef}`)
      expect(JSON.stringify(status)).not.toContain(token)
    }
    expect(registrations(server)).toHaveLength(1)

    await bot.call('credential', bot.onboardingTokenRef, ` ${server.tokens.legacy()}\r\n`)
    await bot.status('ready')
    expect(server.bot.name).toBe('DeepSeek Harness Bot')
  })

  it('outlasts a server that is down and a gateway that refuses, and masks what the gateway echoes', async () => {
    const server = await startServer()
    const token = server.tokens.legacy()
    const lift = server.refuse({ status: 403, body: `blocked /register?token=${token}` })
    const bot = await openBot({ endpoint: server.url, token })
    const status = await bot.status('retrying', /HTTP 403: blocked \/register\?token=\[redacted\]/)
    expect(status.remedy).toContain('endpoint')
    server.faults.down()
    lift()
    const { attempts } = server.faults
    await until('another attempt', () => server.faults.attempts > attempts)
    server.faults.up()
    await bot.status('ready')
    expect((await bot.call('seen')).log).toEqual(['connecting', 'retrying', 'connection', 'ready'])
  })

  it('does not keep making Bots when the answer is not what BCN sends', async () => {
    const server = await startServer()
    server.routes.set('POST /register', (_call, response) => sendJson(response, 200, { bot_name: 'Ada' }))
    const bot = await openBot({ endpoint: server.url, token: server.tokens.legacy() })
    await bot.status('failed', /wrong bot_uuid/)
    expect(bot.stored()).toBeNull()
  })

  it('saves a Bot whose registration is under way when the transport is closed', async () => {
    const server = await startServer()
    server.faults.stall('to-client')
    const bot = await openBot({ endpoint: server.url, token: server.tokens.legacy() })
    await server.faults.holding('to-client')
    const closing = bot.call('close')
    await until('the transport to take another consumer', () =>
      bot.call('open').then(
        () => true,
        () => false,
      ),
    )
    server.faults.up()
    await closing
    await bot.status('ready')
    expect(server.bots.map(({ id }) => id)).toEqual([bot.stored().botUuid])
  })

  it('makes no Bot that it could not keep', async () => {
    const server = await startServer()
    const bot = await openBot({ endpoint: server.url })
    const folder = join(bot.dsh.home.path, 'workhitch')
    rmSync(folder, { recursive: true, force: true })
    writeFileSync(folder, '')
    await bot.call('credential', bot.onboardingTokenRef, server.tokens.legacy())
    await bot.status('retrying', /cannot be saved/)
    expect(server.calls).toEqual([])
    rmSync(folder)
    await bot.status('ready')
    expect(existsSync(join(folder, `${bot.botSessionRef}.unsaved.json`))).toBe(false)
  })
})

describe('a stored Bot', () => {
  it('is never sent to another endpoint, nor overwritten when it cannot be read', async () => {
    const [server, other] = [await startServer(), await startServer()]
    const session = server.addBot().storedSession(server.url)
    const bot = await openBot({ endpoint: other.url, session, token: other.tokens.legacy() })
    await bot.status('failed', /belongs to/)
    await bot.call('credential', bot.botSessionRef, session.slice(0, -1))
    expect(JSON.stringify(await bot.status('failed', /not a Bot Session/))).not.toContain(server.bot.token)
    expect(other.calls).toEqual([])
  })

  it('saves a rotated token with its Provider membership, and says so when the server made it anew', async () => {
    const server = await startServer()
    const bot = await openBot({ endpoint: server.url, token: server.tokens.scoped() })
    await bot.status('ready')
    server.bot.rotatesOnConnect = true
    await reopen(bot)
    await bot.status('ready')
    expect(server.bot.tokens).toHaveLength(2)
    expect(bot.stored()).toEqual(JSON.parse(server.bot.storedSession(server.url)))

    const [forgotten] = server.bots.splice(0)
    await server.restart()
    await bot.status('ready', /did not know this Bot/)
    expect(bot.stored()).toMatchObject({ botUuid: forgotten.id, botToken: server.bot.token })
  })

  it('recovers from a revoked token by either way that the remedy names', async () => {
    const server = await startServer()
    const bot = await openBot({ endpoint: server.url, token: server.tokens.scoped() })
    await bot.status('ready')
    server.bot.revoke()
    const { remedy } = await bot.status('failed', /revoked/)

    expect(remedy).toContain(`botToken of ${bot.botSessionRef}`)
    server.bot.issueToken()
    await bot.call('credential', bot.botSessionRef, server.bot.storedSession(server.url))
    await bot.status('ready')

    server.bot.revoke()
    await bot.status('failed', /revoked/)
    for (const name of /remove (\w+) and (\w+) from/.exec(remedy).slice(1)) await bot.call('credential', name)
    await bot.status('ready')
    expect(server.bots.map(({ connection }) => connection !== undefined)).toEqual([false, true])
  })
})

describe('the descriptor', () => {
  it('is published under the registered name, and again only when it changes', async () => {
    const server = await startServer()
    const session = server.addBot({ name: 'Ada' }).storedSession(server.url)
    const config = { enabled: true, summary: 'Reviews SQL', domains: ' db, ops ,db', skills: ['review'] }
    const bot = await openBot({ ...config, session })
    await until('the descriptor', () => bot.stored('_DESCRIPTOR'))
    expect(server.bot.name).toBe('Ada')
    expect(server.bot.descriptor).toEqual({ summary: 'Reviews SQL', domains: ['db', 'ops'], skills: ['review'] })

    await reopen(bot)
    await bot.status('ready')
    await bot.configure({ ...config, scopes: ['chat'] })
    await until('the new descriptor', () => server.bot.descriptor.scopes)
    expect(callsTo(server, 'POST /bots/onboard')).toHaveLength(2)
  })

  it('does not hold up work when it is refused', async () => {
    const server = await startServer()
    server.refuse({ route: 'POST /bots/onboard', status: 200, body: { onboarded: false, message: 'index is down' } })
    const bot = await openBot({ endpoint: server.url, summary: 'Helps', token: server.tokens.legacy() })
    await bot.status('ready', /not published: index is down/)
    expect((await server.send('hello')).acks[0].ok).toBe(true)
  })
})
