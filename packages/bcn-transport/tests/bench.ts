// Real DSH with the transport and the consumer plugin, and no core.
import { readFileSync } from 'node:fs'
import { BcnServer, Dsh, until } from '@workhitch/dsh-testkit'
import { beforeAll, onTestFinished } from 'vitest'

const consumer = readFileSync(new URL('consumer.mjs', import.meta.url), 'utf8')

/** Quick to retry, and slow to time out on a loaded machine. */
export const TIMING = { reconnectInitialMs: 100, reconnectMaxMs: 1000, connectionTimeoutMs: 60_000 }

export const startDsh = options => Dsh.start({ packages: ['bcn-transport'], plugins: { consumer }, ...options })

export async function startServer(options) {
  const server = await BcnServer.start(options)
  onTestFinished(() => server[Symbol.asyncDispose]())
  return server
}

/** The consumer's view of one row. */
export function consumerOf(dsh, row = 'bcn-transport') {
  async function call(command, ...args) {
    const url = (await dsh.waitForLine('consumer: ')).split(' ').at(-1)
    const response = await fetch(url, { method: 'POST', body: JSON.stringify([command, row, ...args]) })
    const { value, error } = await response.json()
    if (error) throw Object.assign(new Error(), error)
    return value
  }
  const status = (state, cause = /^/) =>
    until(`${row} to be ${state} with ${cause}`, async () => {
      const latest = (await call('seen')).statuses.at(-1)
      return latest?.state === state && cause.test(latest.cause) && latest
    })
  return { call, status }
}

/** One DSH process for a file. Each Bot is a row of its own, with its own credentials. */
export function sharedDsh(options) {
  let dsh
  let count = 0
  beforeAll(async () => {
    dsh = await startDsh(options)
    return () => dsh[Symbol.asyncDispose]()
  })

  return async function openBot({ token, session, ...config }) {
    const row = `bot-${++count}`
    const refs = { onboardingTokenRef: `TOKEN_${count}`, botSessionRef: `SESSION_${count}` }
    const bot = { ...consumerOf(dsh, row), ...refs, dsh, row }
    bot.stored = (suffix = '') => JSON.parse(dsh.home.readCredentials()[refs.botSessionRef + suffix] ?? 'null')
    bot.configure = async values => {
      const entry = { id: row, name: '@workhitch/dsh-bcn-transport', config: { ...TIMING, ...refs, ...values } }
      await dsh.setRows([{ insert: [entry] }])
      await bot.call('open')
    }
    if (token) await bot.call('credential', refs.onboardingTokenRef, token)
    if (session) await bot.call('credential', refs.botSessionRef, session)
    await bot.configure(config)
    onTestFinished(() => bot.call('close'))
    return bot
  }
}
