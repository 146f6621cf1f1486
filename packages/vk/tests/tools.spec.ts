import { readFileSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { BcnServer, calls, Dsh, says, until, VkServer, WebUser } from '@workhitch/dsh-testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { commandIn } from '../../../apps/cli/tests/command.ts'

const PNG = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.from('pixels\r\n--')])
const TOOLS = ['vk_ban', 'vk_upload_photo', 'vk_wall_post']
let server, bcn, dsh

beforeAll(async () => {
  const resources = new AsyncDisposableStack()
  server = resources.use(await VkServer.start())
  bcn = resources.use(await BcnServer.start())
  const { VK_USER_TOKEN, ...env } = server.env()
  const packages = ['core', 'interactions', 'task-tools', 'console', 'bcn-transport', 'bcn', 'vk']
  dsh = resources.use(
    await Dsh.start({ profile: 'web', packages, env: { ...env, ...bcn.env() }, credentials: { VK_USER_TOKEN } }),
  )
  await dsh.waitForLink('vk')
  writeFileSync(join(dsh.workspace, 'heron.png'), PNG)
  return () => resources.disposeAsync()
})

const auditFile = () => join(dsh.home.path, 'workhitch/web/vk-audit.jsonl')
const audit = () =>
  readFileSync(auditFile(), 'utf8')
    .trimEnd()
    .split('\n')
    .map(line => JSON.parse(line))
const vkTools = request => request.tools.filter(name => name.startsWith('vk_')).toSorted()
const banned = ids => server.community.bans.map(ban => ban.owner_id).filter(id => ids.includes(id))
const range = (from, length) => Array.from({ length }, (_, index) => from + index)

/** Has a VK run make one call. With a `button`, it must be asked about, and without one it must not. */
async function use(tool, args, button) {
  const job = dsh.model.script(calls(tool, args), says('Done.'))
  const peer = server.chats.group(server.user)
  peer.write(job.prompt)
  const card = await until('a card or the answer', () =>
    peer.messages.find(({ buttons, text }) => buttons.length > 0 || text === 'Done.'),
  )
  expect(card.buttons.length > 0).toBe(button !== undefined)
  if (button) peer.press(card, button)
  return { job, peer, card, result: (await job.request(1)).toolResults[0] }
}

describe('vk_wall_post', () => {
  it('posts once it is approved, in the name of the community, and logs that', async () => {
    const { card, result, job } = await use('vk_wall_post', { message: 'Herons & egrets' }, 'Allow once')

    expect(card.text).toContain('Herons & egrets')
    expect(result).toContain('{"postId":1,"ownerId":-4200,"attachmentString":"wall-4200_1"}')
    expect(server.community.posts).toMatchObject([{ message: 'Herons & egrets', owner_id: -4200, from_group: '1' }])
    const entry = {
      tool: 'vk_wall_post',
      network: 'vk',
      session: job.requests[0].sessionId,
      message: 'Herons & egrets',
    }
    expect(audit()).toMatchObject([
      { ...entry, state: 'sending' },
      { ...entry, state: 'done', result: { post_id: 1 } },
    ])
    expect(statSync(auditFile()).mode & 0o777).toBe(0o600)
  })

  it('posts nothing that is denied', async () => {
    const { result } = await use('vk_wall_post', { message: 'Never' }, 'Deny')

    expect(result).toContain('was denied')
    expect(JSON.stringify([server.community.posts, audit()])).not.toContain('Never')
  })

  it('makes one post when the call is repeated after a lost answer, and another for a new guid', async () => {
    const post = server.routes.get('POST /method/wall.post')
    server.routes.set('POST /method/wall.post', (call, response) => {
      server.routes.set('POST /method/wall.post', post)
      post(call, { writeHead: () => ({ end: () => response.destroy() }) })
    })
    const copies = () => server.community.posts.filter(({ message }) => message === 'Twice?')

    expect((await use('vk_wall_post', { message: 'Twice?' }, 'Allow once')).result).toContain('not known whether')
    expect(audit().at(-1).state).toBe('unknown')
    expect((await use('vk_wall_post', { message: 'Twice?' }, 'Allow once')).result).toContain('Posted at')
    expect(copies()).toHaveLength(1)
    await use('vk_wall_post', { message: 'Twice?', guid: 'again' }, 'Allow once')
    expect(copies().at(-1).guid).toBe('again')
  })

  it("does not take VK's internal error to mean that nothing was posted", async () => {
    server.failNext('wall.post', 10)

    expect((await use('vk_wall_post', { message: 'Maybe' }, 'Allow once')).result).toContain('not known whether')
    expect(audit().at(-1).state).toBe('unknown')
  })

  it('begins a new audit log when it is full, and keeps the one before', async () => {
    truncateSync(auditFile(), 32 * 1024 * 1024)

    await use('vk_wall_post', { message: 'A new page' }, 'Allow once')

    expect(statSync(`${auditFile()}.1`).size).toBe(32 * 1024 * 1024)
    expect(audit().map(({ state }) => state)).toEqual(['sending', 'done'])
  })

  it('publishes no secret', async () => {
    await use('vk_wall_post', { message: `Mine is ${server.tokens.user}` }, 'Allow once')

    expect(server.community.posts.at(-1).message).toBe('Mine is [redacted]')
    expect(readFileSync(auditFile(), 'utf8')).not.toContain(server.tokens.user)
  })

  it('serves a local session, asks in the browser, and draws its card from the stored log', async () => {
    using user = await WebUser.open(dsh)
    const job = dsh.model.script(calls('vk_wall_post', { message: 'From my desk' }), says('Posted.'))

    await user.type(job.prompt, 'local', dsh.workspace)
    await user.allow('local')
    const request = await job.request(1)
    expect([vkTools(request), request.system.includes('The vk_* tools')]).toEqual([TOOLS, true])
    const title = `Posted https://vk.ru/wall-4200_${server.community.posts.length}`
    await until('the card', async () => (await user.history('local')).includes('Posted.'))
    await dsh.restart()
    await dsh.waitForLink('vk')

    using later = await WebUser.open(dsh)
    const card = { card: 'generic', title, content: [{ type: 'text', text: 'From my desk' }] }
    expect(await later.history('local')).toContain(JSON.stringify(card))
  })
})

describe('vk_upload_photo', () => {
  it('uploads a file of the working directory byte for byte, for a post to carry', async () => {
    const { result } = await use('vk_upload_photo', { path: 'heron.png' })
    const { attachmentString } = JSON.parse(result)
    await use('vk_wall_post', { attachments: [attachmentString] }, 'Allow once')

    expect(server.community.photos).toEqual([PNG])
    expect(server.community.posts.at(-1).attachments).toBe('photo7_1')
    expect(audit()).toContainEqual(expect.objectContaining({ path: 'heron.png', state: 'done' }))
  })

  it('sends no file that is no picture, or that the run may not read', async () => {
    const uploads = () => server.calls.filter(call => call.route === 'POST /upload').length
    const before = uploads()
    const hidden = join(dsh.home.path, 'hidden.png')
    writeFileSync(hidden, PNG)
    symlinkSync(hidden, join(dsh.workspace, 'link.png'))
    writeFileSync(join(dsh.workspace, 'notes.png'), 'Plain text')

    expect((await use('vk_upload_photo', { path: 'notes.png' })).result).toContain('is no JPG, PNG or GIF')
    for (const path of [hidden, 'link.png'])
      expect((await use('vk_upload_photo', { path })).result).toContain('out of bounds')
    expect(uploads()).toBe(before)
  })

  it('says so when VK does not take the picture', async () => {
    server.community.refusesPhotos = true
    const { result } = await use('vk_upload_photo', { path: 'heron.png' })
    server.community.refusesPhotos = false

    expect(result).toContain('VK did not take the picture')
  })

  it('breaks off the upload when the run is stopped', async () => {
    const upload = server.routes.get('POST /upload')
    let held
    server.routes.set('POST /upload', (_call, response) => void (held = response))
    const peer = server.chats.group(server.user)
    peer.write(dsh.model.script(calls('vk_upload_photo', { path: 'heron.png' })).prompt)
    await until('the upload', () => held)
    server.routes.set('POST /upload', upload)

    peer.write('/stop')

    await until('the upload to be broken off', () => held.closed)
    expect((await peer.message()).text).toContain('cancelled')
  })
})

describe('vk_ban', () => {
  it('gives each id its status, within the rate limit', async () => {
    // An earlier case restarts DSH, and a new process cannot know of the last one's calls.
    server.errors.length = 0
    const ids = [101, 102, 7, 103, 104, 105, -106]
    const { result, card } = await use('vk_ban', { ids: [...ids, 101], reason: 'spam', days: 365 }, 'Allow once')

    expect(card.text).toContain('bans 7 from VK community 4200, for 365 days')
    const { results } = JSON.parse(result)
    expect(results.map(({ id, status }) => [id, status])).toEqual(ids.map(id => [id, id === 7 ? 'refused' : 'banned']))
    expect(results[2].error).toContain('cannot ban a manager')
    expect(server.community.bans.at(-1)).toMatchObject({ owner_id: -106, reason: 1, end_date: expect.any(Number) })
    expect(server.errors.filter(({ code }) => code === 6)).toEqual([])
    expect(audit().filter(({ tool, state }) => tool === 'vk_ban' && state === 'done')).toHaveLength(6)
  })

  it('repeats a call that came too fast, and goes no further once VK wants a captcha', async () => {
    server.failNext('groups.ban', 6, 0, 14)
    const { result } = await use('vk_ban', { ids: [201, 202, 203] }, 'Allow once')

    expect(JSON.parse(result).results.map(({ status }) => status)).toEqual(['banned', 'refused', 'skipped'])
    expect(banned([201, 202, 203])).toEqual([201])
  })

  it('runs as a job whose end the agent reports, and which it can kill', async () => {
    dsh.model.on(/vk_ban-1\b/, calls('job_output', { job_id: 'vk_ban-1' }), ({ toolResults }) => says(toolResults[0]))
    const { peer, result } = await use('vk_ban', { ids: range(300, 7), run_in_background: true }, 'Allow once')
    expect(result).toBe('{"jobId":"vk_ban-1"}')
    await until('the report', () => peer.messages.some(({ text }) => text.includes('{"id":306,"status":"banned"}')))

    const long = await use('vk_ban', { ids: range(1000, 500), run_in_background: true }, 'Allow once')
    const job_id = 'vk_ban-2'
    const killer = dsh.model.script(calls('job_kill', { job_id }), calls('job_output', { job_id, wait: true }))
    long.peer.write(killer.prompt)

    const output = (await killer.request(2)).toolResults.at(-1)
    expect(output).toContain('{"id":1499,"status":"skipped"}')
    for (const [, id] of output.matchAll(/"id":(\d+),"status":"skipped"/g)) expect(banned([Number(id)])).toEqual([])
  })
})

it.each([
  ['vk_wall_post', { message: ' ' }, 'needs a message or attachments'],
  ['vk_wall_post', { attachments: ['heron.png'] }, 'with vk_upload_photo first'],
  ['vk_ban', { ids: [] }, 'Give 1 to 500 ids'],
  ['vk_ban', { ids: [5], days: 0 }, 'days must be 1 to 365'],
])('refuses %s of %j without asking anyone', async (tool, args, cause) => {
  expect((await use(tool, args)).result).toContain(cause)
})

it("keeps the tools and their guidance from another network's runs, unless its row shares them", async () => {
  async function offeredOnBcn() {
    await dsh.waitForLink('bcn')
    const job = dsh.model.script(says('Fine.'))
    await (await bcn.send(job.prompt)).ended()
    return [vkTools(job.requests[0]), job.requests[0].system.includes('vk_')]
  }

  expect(await offeredOnBcn()).toEqual([[], false])
  const from = dsh.process.lines.length
  await dsh.setRows([{ id: 'bcn', config: { shareToolsOf: ['vk'] } }])
  await dsh.waitForLine('bcn is ready', from)
  expect(await offeredOnBcn()).toEqual([TOOLS, true])
})

it('shows its link and its runs in `workhitch status` and in what the panel reads', async () => {
  const { job } = await use('vk_upload_photo', { path: 'heron.png' })
  const workhitch = commandIn(dsh.home)
  using user = await WebUser.open(dsh)

  expect((await workhitch.run(['status'])).stdout).toMatch(/^vk +ready /m)
  const { status, recentRuns } = await until('the run to end', async () => {
    const snapshot = await user.callPlugin('workhitch', { action: 'read' })
    return snapshot.recentRuns.some(run => run.sessionId === job.requests[0].sessionId) && snapshot
  })
  expect(status.networks.find(({ id }) => id === 'vk')).toMatchObject({ link: { state: 'ready' }, takesWork: true })
  expect(recentRuns).toContainEqual(expect.objectContaining({ network: 'vk', title: `VK: ${job.prompt}` }))
})

it('says that the user token is missing, without asking anyone', async () => {
  dsh.home.writeCredentials({ VK_USER_TOKEN: undefined })
  const lacksToken = ({ result }) => result.includes('there is no user token. Set VK_USER_TOKEN')
  await until('DSH to read its credentials', async () => lacksToken(await use('vk_upload_photo', { path: 'none' })))

  expect(lacksToken(await use('vk_wall_post', { message: 'Hello' }))).toBe(true)
  expect(lacksToken(await use('vk_ban', { ids: [5] }))).toBe(true)
})
