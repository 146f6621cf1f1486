import { existsSync } from 'node:fs'
import { join } from 'node:path'
import {
  BcnServer,
  DISK_PLUGIN,
  Dsh,
  hold,
  runs,
  runsEscalated,
  says,
  SLOW_SYNC_MS,
  troubleDisk,
  until,
} from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'

const GATEWAY_LIMIT = 200_000

let server: BcnServer
let dsh: Dsh

beforeAll(async () => {
  const resources = new AsyncDisposableStack()
  server = resources.use(await BcnServer.start({ maxMessageBytes: GATEWAY_LIMIT }))
  const rows = [{ id: 'bcn-transport', config: { reconnectInitialMs: 100, reconnectMaxMs: 1000 } }]
  dsh = resources.use(
    await Dsh.start({ packages: ['bundle'], env: server.env(), rows, plugins: { disk: DISK_PLUGIN } }),
  )
  await dsh.waitForLink('bcn')
  return () => resources.disposeAsync()
})

it('acknowledges a message only when it is on disk', async () => {
  using _slow = troubleDisk(dsh, 'slow')
  const sentAtMs = performance.now()
  const run = await server.send('Hello')

  expect(performance.now() - sentAtMs).toBeGreaterThanOrEqual(SLOW_SYNC_MS)
  expect((await run.ended()).state).toBe('final')
})

it('refuses a message that the disk does not take, and never runs it', async () => {
  const job = dsh.model.script()
  {
    using _failing = troubleDisk(dsh, 'failing')
    const { error } = await server.post(job.prompt).acknowledged()
    expect(error.message).toMatch(/journal .* cannot be used/)
  }
  await (await server.send('Hello')).ended()
  expect(job.starts).toBe(0)
})

it('acknowledges a run before its ending, when it is refused or aborted at once', async () => {
  using _slow = troubleDisk(dsh, 'slow')
  const runsSent = [server.post('x'.repeat(3_000_000)), server.post('Hello')]
  await runsSent[1].abort()

  for (const run of runsSent) {
    await run.ended()
    const own = server.bot.connection.frames.filter(frame => JSON.stringify(frame).includes(run.id))
    expect(own.slice(0, 2)).toEqual([run.acks[0], expect.objectContaining({ event: 'chat' })])
  }
})

it('goes on with a stored run whose message is repeated while the disk fails', async () => {
  const gate = hold()
  const run = await server.send(dsh.model.script([gate, says('Kept.')]).prompt)
  await gate.reached()
  {
    using _failing = troubleDisk(dsh, 'failing')
    await server.post('Hello').acknowledged()
    expect((await run.resend()).ok).toBe(true)
  }
  gate.release()
  expect(await run.ended()).toMatchObject({ state: 'final', text: 'Kept.' })
})

it('sends no delta after one that was lost with the socket', async () => {
  const [second, third] = [hold(), hold()]
  const job = dsh.model.script(
    [says('One.'), runs('true')],
    [second, says('Two.'), runs('true')],
    [third, says('Three.')],
  )
  const run = await server.send(job.prompt)
  await run.event(({ payload }) => payload.phase === 'result')
  const before = await server.connected()

  server.faults.stall('to-server')
  second.release()
  await third.reached()
  await server.faults.cut(0)
  await server.connected({ after: before })
  third.release()
  await run.ended()

  expect(run.streamed).toBe('One.')
  expect(run.reply).toBe('One.\n\nTwo.\n\nThree.')
})

it('sends no delta after one that the server rejected', async () => {
  server.rejectNextEvent(({ payload }) => payload.state === 'delta')
  const run = await server.send(dsh.model.script([says('One.'), runs('true')], says('Two.')).prompt)
  await run.ended()
  expect(run.streamed).toBe('')
  expect(run.reply).toBe('One.\n\nTwo.')
})

it('sends a final again that the server failed to process', async () => {
  server.rejectNextEvent(({ payload }) => payload.state === 'final')
  const run = await server.send(dsh.model.script(says('Once.')).prompt)
  await run.ended()
  expect(run.reply).toBe('Once.')
})

it('settles quietly a final that arrived but was never confirmed', async () => {
  const gate = hold()
  const run = await server.send(dsh.model.script([gate, says('Once.')]).prompt)
  await gate.reached()
  server.faults.stall('to-client')
  gate.release()
  await run.ended()
  await server.faults.cut(0)

  await until('the final to be sent again', () => run.offered.filter(({ payload }) => payload.state === 'final')[1])
  await (await server.send(dsh.model.script(says('Next.')).prompt, { session: run.session })).ended()
  expect(run.reply).toBe('Once.')
  expect(dsh.stderr).not.toContain(run.id)
})

it('sets aside the ending of a run that the server gave up, and delivers the next', async () => {
  const gate = hold()
  const expired = await server.send(dsh.model.script([gate, says('Too late.')]).prompt)
  const next = await server.send(dsh.model.script(says('In time.')).prompt, { session: expired.session })
  expired.isExpired = true
  gate.release()

  expect(await dsh.waitForLine(expired.id)).toContain('set aside')
  await next.ended()
  expect(next.reply).toBe('In time.')
})

it('ends a run whose answer a gateway will not carry', async () => {
  const run = await server.send(dsh.model.script(says('x'.repeat(GATEWAY_LIMIT * 2))).prompt)
  expect((await run.ended()).payload).toMatchObject({ state: 'error', errorCode: 'ANSWER_TOO_LARGE' })
})

it.each([
  [{ liveText: 'yes' }, /liveText: .+expected boolean/],
  [{ endpoint: 'http://127.0.0.1:1' }, /"endpoint".+Move it to the row "bcn-transport"/],
])('keeps DSH up, and says what is wrong with the row %j', async (config, words) => {
  await dsh.setRows([{ id: 'bcn', config }])
  expect(await dsh.waitForLine(words)).toContain('bcn is failed')
})

it('denies an approval at once, and keeps its tools, when only the bridge is missing', async () => {
  const config = { transport: ' bcn-transport ', liveText: 'False' }
  await dsh.setRows([
    { id: 'workhitch-interactions', disabled: true },
    { id: 'bcn', config },
  ])
  await dsh.waitForLink('bcn')
  const job = dsh.model.script(runsEscalated('touch unasked'), says('I may not.'))

  const run = await server.send(job.prompt)

  expect((await run.ended()).text).toBe('I may not.')
  expect([server.interactions.of(run), existsSync(join(dsh.workspace, 'unasked'))]).toEqual([[], false])
  expect(job.requests[0].tools).toContain('bcs_route')
})

it('serves a second Bot from a second pair of rows, in sessions of its own', async () => {
  const firstBot = server.bot
  const connection = { endpoint: server.url, botName: 'Second', botSessionRef: 'SECOND_BOT' }
  const network = { id: 'second', name: '@workhitch/dsh/bcn', config: { transport: 'second-transport' } }
  await dsh.setRows([{ insert: [network] }])
  expect(await dsh.waitForLink('second', 'failed')).toContain('no transport row "second-transport"')

  await dsh.setRows([
    { insert: [network, { id: 'second-transport', name: '@workhitch/dsh/bcn-transport', config: connection }] },
  ])
  await Promise.all([dsh.waitForLink('second'), server.connected({ bot: firstBot })])
  const job = dsh.model.script(says('Me too.'))
  const both = [firstBot, server.bot].map(to => server.post(job.prompt, { to, session: 'grp:0a0a0a0a' }))
  await Promise.all(both.map(run => run.ended()))

  expect(both.map(run => [run.bot.name, run.reply])).toEqual([
    ['Workhitch', 'Me too.'],
    ['Second', 'Me too.'],
  ])
  expect(new Set(job.requests.map(request => request.sessionId)).size).toBe(2)
})
