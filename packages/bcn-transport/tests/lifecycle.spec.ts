import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { consumerOf, startDsh, startServer, TIMING } from './bench.ts'

const rowWith = config => [{ id: 'bcn-transport', config: { ...TIMING, ...config } }]

it('runs from the environment alone, only while its one consumer has it open, and survives bad config', async () => {
  const server = await startServer()
  await using dsh = await startDsh({ env: server.env() })
  const bot = consumerOf(dsh)
  expect(await bot.call('configured')).toBe(true)
  expect(server.faults.attempts).toBe(0)

  await bot.call('open')
  await bot.status('ready')
  await expect(bot.call('open')).rejects.toThrow('already open')
  const connection = await server.connected()
  await dsh.setRows(rowWith({ enabled: ' False' }))
  expect(await until('the socket to close', () => connection.closeCode)).toBe(1000)
  expect(await bot.call('configured')).toBe(false)

  for (const [config, cause] of [
    [{ heartbeatIntervalMs: 'often', skills: [' '] }, /skills.0: .*heartbeatIntervalMs: /],
    [{ endPoint: 'x' }, /Unrecognized key: "endPoint"/],
    [{ botSessionRef: 'my session' }, /botSessionRef: must name a credential/],
    [{ endpoint: 'ftp://example' }, /endpoint .* is not an http/],
    [{ allowedRanges: ['lan'] }, /"lan" in allowedRanges/],
  ]) {
    await dsh.setRows(rowWith(config))
    await bot.call('open')
    await bot.status('failed', cause)
  }
  expect([server.bots.length, server.connections.length]).toEqual([1, 1])
})

it('is off with nothing configured', async () => {
  await using dsh = await startDsh()
  const bot = consumerOf(dsh)
  await bot.call('open')
  expect(await bot.status('off')).toEqual({ state: 'off' })
  expect(await bot.call('configured')).toBe(false)
})

it('keeps a Bot whose registration is answered while DSH shuts down', async () => {
  const server = await startServer()
  await using dsh = await startDsh({ env: server.env(), rows: rowWith() })
  const bot = consumerOf(dsh)
  server.faults.stall('to-client')
  await bot.call('open')
  await server.faults.holding('to-client')
  const stopping = dsh.stop('SIGTERM')
  await until('the shutdown to begin', () =>
    bot.call('seen').then(
      () => false,
      () => true,
    ),
  )
  server.faults.up()
  await stopping

  await dsh.start()
  await bot.call('open')
  await bot.status('ready')
  expect(server.bots).toHaveLength(1)
  expect(JSON.parse(dsh.home.readCredentials().BCN_BOT_SESSION).botToken).toBe(server.bot.token)
  expect(readdirSync(join(dsh.home.path, 'workhitch'))).toEqual([])
})

it('keeps a rotated token that the launch environment hides, until a restart without that variable', async () => {
  const server = await startServer()
  const BCN_BOT_SESSION = server.addBot().storedSession(server.url)
  server.bot.rotatesOnConnect = true
  await using dsh = await startDsh({ env: { BCN_BOT_SESSION }, rows: rowWith({ enabled: true }) })
  const bot = consumerOf(dsh)
  await bot.call('open')
  expect((await bot.status('failed')).remedy).toBe('restart DSH without the variable BCN_BOT_SESSION')

  await dsh.restart('SIGKILL', { env: { BCN_BOT_SESSION: undefined } })
  await bot.call('open')
  await bot.status('ready')
  for (const token of server.bot.tokens) expect(dsh.stderr).not.toContain(token)
})

it('loads neither zod nor ws with its entry', () => {
  const read = file => readFileSync(new URL(`../dist/${file}`, import.meta.url), 'utf8')
  const withImports = file => [file, ...[...read(file).matchAll(/from "\.\/(.+)"/g)].flatMap(([, f]) => withImports(f))]
  const librariesIn = files => files.flatMap(file => read(file).match(/node_modules\/(zod|ws)\//g) ?? [])
  expect(librariesIn(withImports('index.js'))).toEqual([])
  expect(librariesIn(readdirSync(new URL('../dist', import.meta.url)))).not.toEqual([])
})
