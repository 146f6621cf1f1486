import { once } from 'node:events'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { hold, reportsToolResult, REPOSITORY_ROOT, runs, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from '../../../packages/core/tests/world.ts'
import { commandIn } from './command.ts'

/** With it, the profile's folder is too long a path for a Unix socket. */
const PROFILE = 'p'.repeat(64)

let world, alpha, model, workhitch, folder

beforeAll(async () => {
  world = await startWorld({ profile: PROFILE })
  ;({ alpha, model } = world)
  workhitch = commandIn(world.dsh.home)
  folder = join(world.dsh.home.path, 'workhitch', PROFILE)
  await until('the control channel', () => tickets().length > 0)
  return () => world[Symbol.asyncDispose]()
})

const tickets = () => readdirSync(folder).filter(name => /^control-\d+\.json$/.test(name))
const ticket = () => JSON.parse(readFileSync(join(folder, tickets()[0]), 'utf8'))
const whenDelivery = (run, delivery) =>
  until(
    `a ${delivery} ending`,
    async () => (await alpha.call('operator', 'runs', { id: run.id }))[0].delivery === delivery,
  )

it('shows a run under way with its title as text, cancels it, and tells its story', async () => {
  const gate = hold()
  const title = 'Tidy\u001b]0;owned\u0007\u009b2J\u202e\nup'
  const run = await alpha.submit(model.script(runs('true'), gate).prompt, { id: `id${title}`, title })
  await gate.reached()

  const [status, json] = [await workhitch.run(['status']), await workhitch.run(['status', '--json'])]
  expect(status).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/is working[^]*alpha +ready[^]*running.* 15 .*Tidy.*up\n/),
  })
  expect(JSON.parse(json.stdout)).toMatchObject({ isHealthy: true, fence: { holds: true }, openRuns: [{ id: run.id }] })

  expect(await workhitch.run(['cancel', '#1'])).toMatchObject({ code: 0 })
  expect((await alpha.ending(run)).state).toBe('cancelled')
  await whenDelivery(run, 'delivered')
  const story = await workhitch.run(['runs', 'show', run.id])
  expect(story.stdout).toMatch(/10 in, 5 out[^]*accepted\n.*started\n.*called bash\n.*cancelled\n.*delivered\n$/)
  expect([status, json, story].flatMap(({ stdout }) => stdout.match(/[^\n -~]/g) ?? [])).toEqual([])
  expect(await workhitch.run(['cancel', '1'])).toMatchObject({
    code: 1,
    stderr: 'workhitch: Run 1 has already ended.\n',
  })
})

it('pauses and resumes', async () => {
  expect(await workhitch.run(['pause', 'gamma'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has: alpha'),
  })
  await workhitch.run(['pause'])
  const run = await alpha.submit('Later')
  expect(await workhitch.json(['runs', '--state', 'queued'])).toMatchObject([{ id: run.id }])

  await workhitch.run(['resume', 'alpha'])
  expect((await alpha.ending(run)).state).toBe('completed')
})

it('lists the outbox, retries one entry and drops another', async () => {
  alpha.onDelivery = () => ({ setAside: 'the thread is closed' })
  const [retried, dropped] = [await alpha.submit('One'), await alpha.submit('Two')]
  await Promise.all([retried, dropped].map(run => whenDelivery(run, 'set-aside')))
  alpha.onDelivery = () => undefined
  expect((await workhitch.run(['outbox'])).stdout).toMatch(/alpha.*set aside +the thread is closed/)
  const entries = await workhitch.json(['outbox', 'list'])
  const entryOf = run => String(entries.find(entry => entry.conversation === run.conversation).id)

  await workhitch.run(['outbox', 'drop', entryOf(dropped)])
  await workhitch.run(['outbox', 'retry', entryOf(retried)])

  await Promise.all([whenDelivery(retried, 'delivered'), whenDelivery(dropped, 'dropped')])
  expect(await workhitch.json(['outbox'])).toEqual([])
})

it('gives a remote run no control, although it reaches the port', async () => {
  const path = join(folder, tickets()[0])
  const request = JSON.stringify({ key: '', method: 'pause', args: [] })
  const command = `DSH_HOME=${world.dsh.home.path} ${process.execPath} ${REPOSITORY_ROOT}/packages/bundle/dist/workhitch.js`
  const script = `cat ${path}; ${command} pause --profile ${PROFILE}
    exec 3<>/dev/tcp/127.0.0.1/${ticket().port} && echo '${request}' >&3 && echo "connected, and got <$(cat <&3)>"`

  const { text: said } = await alpha.answer(model.script(runs(script), reportsToolResult()).prompt)

  expect(said).toContain('connected, and got <>')
  expect(said).not.toContain(ticket().key)
  expect((await workhitch.json(['status'])).networks).toMatchObject([{ isPaused: false }])
  expect(statSync(path).mode & 0o777).toBe(0o600)
})

it('outlives rubbish on its port, and still hears the operator among idle connections', async () => {
  const { port, key } = ticket()
  const send = line => text(connect(port, '127.0.0.1').end(line)).catch(() => '')
  const wrongKey = JSON.stringify({ key: key.replace(/./, '?'), method: 'drain', args: [] })
  const rubbish = ['null\n', '{"key":7}\n', `${wrongKey}\n`, 'GET / HTTP/1.1\r\n\r\n', 'x'.repeat(1 << 20)]
  expect(await Promise.all(rubbish.map(send))).toEqual(rubbish.map(() => ''))
  expect(await send(`${JSON.stringify({ key, method: 'constructor', args: [] })}\n`)).toContain('does not know')

  const idle = Array.from({ length: 200 }, () => connect(port, '127.0.0.1').on('error', () => {}))
  expect(await workhitch.json(['status'])).toMatchObject({ state: 'working' })
  for (const socket of idle) socket.destroy()
})

it('reads the journal after kill -9, and believes nobody who has taken the port', async () => {
  const { port } = ticket()
  await world.dsh.stop('SIGKILL')
  await using squatter = createServer(socket => socket.resume().end('{"result":{"state":"working"}}'))
  await once(squatter.listen(port, '127.0.0.1'), 'listening')

  expect(await workhitch.run(['status'])).toMatchObject({ code: 3, stdout: expect.stringContaining('is stopped') })
  expect(await workhitch.json(['runs', 'show', '1'])).toMatchObject({ state: 'cancelled', delivery: 'delivered' })
  expect(await workhitch.run(['pause'])).toMatchObject({ code: 3, stderr: expect.stringContaining('workhitch start') })

  await world.dsh.start()
  await until('the stale ticket to be replaced', () => tickets().join() === `control-${world.dsh.process.pid}.json`)
  await world.dsh.waitForLink('alpha')
})

it('does not call a worker stopped that it cannot reach', async () => {
  const [path, own] = [join(folder, tickets()[0]), ticket()]
  writeFileSync(path, JSON.stringify({ ...own, port: 1 }))
  const status = await workhitch.run(['status'])
  writeFileSync(path, JSON.stringify(own))

  expect(status).toMatchObject({ code: 1, stderr: expect.stringContaining('does not answer') })
})

it('refuses a second worker and a setup that would interrupt a run, and drains', async () => {
  expect(await workhitch.run(['start'])).toMatchObject({ code: 1, stderr: expect.stringContaining('already runs') })
  const gate = hold()
  const run = await alpha.submit(model.script([gate, says('Finished.')]).prompt)
  await gate.reached()

  const patch = readFileSync(world.dsh.home.patchPath, 'utf8')
  for (const change of ['--set=workhitch.maxRunningRuns=3', '--pick=bcn']) {
    expect(await workhitch.run(['setup', change])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('drain" first'),
    })
  }
  expect(readFileSync(world.dsh.home.patchPath, 'utf8')).toBe(patch)

  await using draining = workhitch.start(['drain'], {}, true)
  await draining.waitForLine('1 running')
  await alpha.submit('For the next start')
  const exited = world.dsh.process.exited()
  gate.release()

  expect(await draining.exited()).toMatchObject({ code: 0, stderr: expect.stringContaining('1 queued, 0 undelivered') })
  expect([(await exited).code, (await alpha.ending(run)).text, tickets()]).toEqual([0, 'Finished.', []])
})

it.for([
  ['stats'],
  ['runs', '-n', '0'],
  ['runs', '--state', 'done'],
  ['outbox', 'drop', 'x'],
  ['status', '--profile', '../x'],
])('exits 2 on %j', async args => {
  expect(await workhitch.run(args)).toMatchObject({ code: 2, stdout: '' })
})
