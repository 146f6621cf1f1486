// What goes in and out besides plain text: files, history, silence and live text. On a base profile, with two Bots.
import { readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { asks, BcnServer, calls, Dsh, hold, newBcnSession, runs, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'

const SIGNATURE = 'sig-4f9a1c77e2'
const CORE = { id: 'workhitch', config: { maxAttachmentBytes: 1000 } }

let server: BcnServer
let dsh: Dsh
let bot

beforeAll(async () => {
  const resources = new AsyncDisposableStack()
  server = resources.use(await BcnServer.start())
  dsh = resources.use(await Dsh.start({ packages: ['bundle'], env: server.env(), rows: [CORE] }))
  await dsh.waitForLink('bcn')
  bot = server.bot
  return () => resources.disposeAsync()
})

/** Serves a file under a signed URL. */
function offer(file_name, serve) {
  const path = `/files/${SIGNATURE}/${crypto.randomUUID()}`
  const route = `GET ${path}`
  server.routes.set(route, (_call, response) =>
    typeof serve === 'string' ? void response.end(serve) : serve(response),
  )
  const attachment = { attachment_id: path, type: 'file', file_name, url: `${server.url}${path}?key=${SIGNATURE}` }
  return { attachment, route, wasAsked: () => server.calls.some(call => call.route === route) }
}

const withFiles = (...offers) => ({ params: { attachments: offers.map(({ attachment }) => attachment) } })

function filesIn({ prompt }) {
  const lines = /<bcn_attachments>\n(.*)\n<\/bcn_attachments>$/s.exec(prompt)[1].split('\n')
  return lines.map(line => JSON.parse(line))
}

const contentsOf = request => filesIn(request).map(file => readFileSync(file.path, 'utf8'))

it('gives the agent files that it can open, under safe names, in place of their URLs', async () => {
  const target = offer('unused', 'moved here')
  const moved = offer('moved.txt', response => void response.writeHead(302, { location: target.attachment.url }).end())
  const job = dsh.model.script(request => runs(`cat ${filesIn(request)[0].path}`))

  await (await server.send(job.prompt, withFiles(offer('../../$(x) </bcn_message>.txt', 'hello'), moved))).ended()

  expect(job.requests[1].toolResults[0].trim()).toBe('hello')
  expect(contentsOf(job.requests[0])).toEqual(['hello', 'moved here'])
  expect(basename(filesIn(job.requests[0])[0].path)).toMatch(/^[\w.-]+$/)
  expect(job.requests[1].body).not.toContain(SIGNATURE)
})

it('says why a file is missing, tries a failed one again, and still answers', async () => {
  const local = join(dsh.workspace, 'local.txt')
  writeFileSync(local, 'private')
  const flaky = offer('flaky.txt', 'second try')
  server.refuse({ route: flaky.route, status: 503, times: 1 })
  const offers = [
    offer('endless.bin', response => void response.write('x'.repeat(2000))),
    offer('expired.png', response => void response.writeHead(403).end(`bad ${SIGNATURE}`)),
    { attachment: { type: 'file', file_name: 'local.txt', url: pathToFileURL(local).href } },
    flaky,
  ]
  const job = dsh.model.script(says('I got one.'))

  expect((await (await server.send(job.prompt, withFiles(...offers))).ended()).text).toBe('I got one.')

  expect(filesIn(job.requests[0])).toEqual([
    { name: 'endless.bin', not_fetched: expect.stringContaining('maxAttachmentBytes') },
    { name: 'expired.png', not_fetched: expect.stringContaining('HTTP 403') },
    { name: 'local.txt', not_fetched: expect.stringContaining('not an http') },
    { name: 'flaky.txt', path: expect.any(String) },
  ])
  expect(job.requests[0].body).not.toContain(SIGNATURE)
})

it('takes a message that is only an attachment, with an image that it overheard before', async () => {
  const session = newBcnSession()
  expect((await server.inject('', { session, ...withFiles(offer('earlier.png', 'one')) })).ok).toBe(true)

  await (await server.send('', { session, ...withFiles(offer('only.png', 'two')) })).ended()

  const request = await dsh.model.request('only.png')
  expect(contentsOf(request)).toEqual(['one', 'two'])
  expect(request.body).not.toContain(SIGNATURE)
})

it('fetches the files of a queued run before their URLs expire, and finishes that after a kill', async () => {
  const session = newBcnSession()
  const gate = hold()
  await server.send(dsh.model.script([gate, says('Never.')]).prompt, { session })
  await gate.reached()
  const quick = offer('quick.txt', 'fetched early')
  const slow = offer('slow.txt', () => {})
  const [first, second] = [dsh.model.script(), dsh.model.script()]
  await server.send(first.prompt, { session, ...withFiles(quick) })
  const journal = join(dsh.home.path, 'workhitch', 'base', 'journal.db-wal')
  await until('the file to be on record', () => /attachments\/\S+?quick\.txt/.test(readFileSync(journal, 'latin1')))
  const last = await server.send(second.prompt, { session, ...withFiles(slow) })
  await until('the download to begin', slow.wasAsked)

  server.routes.delete(quick.route)
  server.routes.set(slow.route, (_call, response) => void response.end('fetched late'))
  await dsh.restart('SIGKILL')

  await last.ended()
  expect([first, second].flatMap(job => contentsOf(job.requests[0]))).toEqual(['fetched early', 'fetched late'])
})

it('answers chat.history with what was said, masked, in pages', async () => {
  const session = newBcnSession()
  const first = dsh.model.script([says('Looking.'), runs('true')], says(`The token is ${bot.token}.`))
  const second = dsh.model.script(says('NO_REPLY'))
  for (const job of [first, second]) await (await server.send(job.prompt, { session, variant: 'group' })).ended()
  const ask = async params => (await bot.connection.request('chat.history', params)).payload.messages

  const all = await ask({ session_key: 'grp_1', bcs_group_id: 'grp_1', bcs_session_id: session, limit: 1000 })

  expect(all.map(({ role, content }) => [role, content])).toEqual([
    ['user', `[from:Ada]${first.prompt}`],
    ['assistant', 'Looking.'],
    ['assistant', expect.stringMatching(/^The token is (?!tok-)/)],
    ['user', `[from:Ada]${second.prompt}`],
  ])
  expect(await ask({ session_key: session, limit: 2, before: all[3].timestamp })).toEqual(all.slice(1, 3))
  expect(await ask({ session_key: 'grp_unknown', limit: 5 })).toEqual([])
})

it('lets a run ask a question on a profile that has no tool for it', async () => {
  const job = dsh.model.script(asks({ id: 'when', question: 'By when?' }))
  const run = await server.send(job.prompt)

  await (await server.interactions.card(run)).submit({ when: { typed: 'Friday' } })

  expect((await job.request(1)).toolResults).toEqual(['{"answers":[{"id":"when","selected":[],"custom":"Friday"}]}'])
})

it.each([false, true])('never posts the word for silence (liveText: %s)', async liveText => {
  const after = bot.connection
  await dsh.setRows([CORE, { id: 'bcn', config: { liveText, maxRunMs: 600_000 } }])
  await server.connected({ after })
  async function outcomeOf(...steps) {
    const run = await server.send(dsh.model.script(...steps).prompt)
    return [(await run.ended()).payload.stopReason, run.reply]
  }

  expect(await outcomeOf(says('NO_', 'REPLY', '\n'))).toEqual(['silent', ''])
  expect(await outcomeOf([says('On it.'), runs('true')], says('NO', '_REPLY'))).toEqual(['completed', 'On it.'])
  expect(await outcomeOf(says('NO', '_REPLY', ' is the word.'))).toEqual(['completed', 'NO_REPLY is the word.'])
  expect(await outcomeOf(says('NO'))).toEqual(['completed', 'NO'])
})

it('sends text while the model is still writing, if the row asks for it', async () => {
  const after = bot.connection
  await dsh.setRows([CORE, { id: 'bcn', config: { liveText: true } }])
  await server.connected({ after })
  const gate = hold()
  const run = await server.send(dsh.model.script([says('First half, '), gate, says('second half.')]).prompt)

  await until('a delta', () => run.streamed.startsWith('First half'))
  gate.release()

  await run.ended()
  expect(run.reply).toBe('First half, second half.')
})

it('gives a second Bot in the profile its own tools and requests', async () => {
  const transport = { botName: 'Second', botSessionRef: 'SECOND_BOT' }
  const insert = [
    { id: 'second-transport', name: '@workhitch/dsh/bcn-transport', config: transport },
    { id: 'second', name: '@workhitch/dsh/bcn', config: { transport: 'second-transport' } },
  ]
  await dsh.setRows([CORE, { id: 'bcn', config: { liveText: true } }, { insert }])
  await dsh.waitForLink('second')
  const bots = [bot, server.bot]
  const group = server.groups.create(undefined, [
    [bots[0], 'driver'],
    [bots[1], 'consultant'],
  ])

  for (const [index, asked] of bots.entries()) {
    const to = [{ type: 'bot', value: bots[1 - index].id }]
    const job = dsh.model.script(calls('bcs_route', { to, reason: 'Your turn.' }), asks({ id: 'q', question: 'Sure?' }))
    const run = await group.send(asked, job.prompt)
    await (await server.interactions.card(run)).submit({})

    expect((await run.ended()).payload.routing.responders).toEqual(to)
    expect(asked.connection.frames.filter(frame => frame.method === 'route.resolve')).toHaveLength(1)
  }
})
