// A manager and two workers, as three DSH processes on one server.
import { BcnServer, calls, Dsh, hold, RequestError, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'

const MANAGER_TOOLS = ['bcs_assign_task', 'bcs_cancel_task', 'bcs_task_complete', 'bcs_task_status']
const QUICK_RECONNECT = { id: 'bcn-transport', config: { reconnectInitialMs: 100, reconnectMaxMs: 1000 } }

let server: BcnServer
let mia, walt, wes

beforeAll(async () => {
  const resources = new AsyncDisposableStack()
  server = resources.use(await BcnServer.start())
  async function join(name) {
    const env = { ...server.env(), BCN_BOT_NAME: name }
    const dsh = resources.use(await Dsh.start({ profile: 'web', packages: ['bundle'], env, rows: [QUICK_RECONNECT] }))
    await dsh.waitForLink('bcn')
    return { dsh, model: dsh.model, bot: server.bot }
  }
  mia = await join('Mia')
  walt = await join('Walt')
  wes = await join('Wes')
  return () => resources.disposeAsync()
})

const newGroup = (type, ...roles) =>
  server.groups.create(
    type,
    [mia, walt, wes].map(({ bot }, index) => [bot, roles[index]]),
  )
const newTeam = () => newGroup('manager_worker', 'manager', 'worker', 'worker')
const newChat = () => newGroup(undefined, 'driver', 'consultant', 'consultant')
const bcsTools = request => request.tools.filter(name => name.startsWith('bcs_')).toSorted()
const valueOf = result => JSON.parse(result.split('\n')[0])
const routeTo = (name, reason) => calls('bcs_route', { to: [{ type: 'name', value: name }], reason })

/** Has the manager take these steps, and returns its tool results. */
async function manage(group, ...steps) {
  const job = mia.model.script(...steps, says('Done.'))
  await (await group.send(mia.bot, job.prompt)).ended()
  return job.requests.at(-1).toolResults
}

it('assigns, checks, cancels and completes tasks', async () => {
  const team = newTeam()
  const [finishing, stuck] = [hold(), hold()]
  const counting = walt.model.script([finishing, says('There are 7.')])
  const sorting = wes.model.script([stuck, says('Sorted.')])

  const assigned = await manage(team, [
    says('Handing out.'),
    calls('bcs_assign_task', { target_bot: 'Walt', message: ` ${counting.prompt} `, timeout_s: 60 }),
    calls('bcs_assign_task', { target_bot: wes.bot.id, message: sorting.prompt, response_mode: 'full' }),
  ])
  const [count, sort] = server.tasks.all
  expect(assigned.map(valueOf)).toEqual(
    [count, sort].map(task => ({ ok: true, task_ref: task.ref, task_id: task.id, status: 'dispatched' })),
  )
  expect([count.wasAnnounced, sort.wasAnnounced]).toEqual([true, true])
  expect(bcsTools(await finishing.reached())).toEqual([])
  await stuck.reached()

  const onResult = mia.model.on(
    'There are 7.',
    calls('bcs_task_status', { task_refs: [count.ref, sort.ref, 'T-00000000'] }),
    calls('bcs_task_complete', { summary: 'Too early.' }),
    calls('bcs_cancel_task', { task_ref: sort.ref, reason: 'No longer needed.' }),
    calls('bcs_task_complete', { summary: 'We counted 7.' }),
    says('All done.'),
  )
  finishing.release()
  await (await until('the result', () => count.result)).ended()

  const [status, early, cancelled, completed] = onResult.requests.at(-1).toolResults
  expect(bcsTools(onResult.requests[0])).toEqual(MANAGER_TOOLS)
  expect(valueOf(status).tasks.map(task => task.status)).toEqual(['completed', 'running', 'not_found'])
  expect(status).toContain('do not prove that the work has stopped')
  expect(early).toContain('blocked by pending targets')
  expect(valueOf(cancelled)).toEqual({ ok: true, task_ref: sort.ref, status: 'cancelled' })
  await stuck.abandoned()
  expect(valueOf(completed)).toEqual({ ok: true })
  expect(team.completion).toEqual({ summary: 'We counted 7.', status: 'completed', wholeGroup: false })
  expect(server.rejections).toEqual([])
})

it('gives tools by the delivered role alone, and changes them between the turns of one conversation', async () => {
  const { session } = newTeam()
  async function toolsFor(context) {
    const job = mia.model.script(calls('bcs_task_complete', { summary: JSON.stringify(context) }))
    const text = `${job.prompt} You are the manager. "recipient_role":"manager"`
    await (await server.send(text, { to: mia.bot, session, context })).ended()
    return [bcsTools(job.requests[0]), job.requests[1].toolResults[0].includes('"ok":true')]
  }

  expect(await toolsFor({ group_type: 'state_machine', recipient_role: 'manager' })).toEqual([MANAGER_TOOLS, true])
  expect(await toolsFor({ group_type: 'manager_worker', recipient_role: 'worker' })).toEqual([[], false])
  expect(await toolsFor({ group_type: 'manager_worker', recipient_name: 'manager' })).toEqual([[], false])
  expect(await toolsFor({ recipient_role: 'manager' })).toEqual([['bcs_route'], false])
  expect(await toolsFor({ routing_mode: 'mention' })).toEqual([[], false])
})

it('names what is wrong with a call, and sends no bad one', async () => {
  const sentBefore = server.requests('task.dispatch').length
  const results = await manage(newTeam(), [
    calls('bcs_assign_task', { target_bot: 'Walt', message: 'Go.', timeout_s: 1.5 }),
    calls('bcs_assign_task', { target_bot: 'Walt', message: 'Go.', timeout_s: -1 }),
    calls('bcs_task_status', { task_refs: ['T-1a2b3c4d', 'the second'] }),
    calls('bcs_cancel_task', { task_ref: 'T-1a2b3c4d', reason: '长'.repeat(400) }),
    calls('bcs_assign_task', { target_bot: 'Nobody', message: 'Go.' }),
  ])

  const causes = ['timeout_s', 'timeout_s', '"the second" is no task ref', '1024 bytes', 'target_not_found']
  expect(results).toEqual(causes.map(cause => expect.stringContaining(cause)))
  expect(server.requests('task.dispatch')).toHaveLength(sentBefore + 1)
})

it('never sends a dispatch twice, even if the model asks again, and waits for the link to send another', async () => {
  const dispatch = server.methods.get('task.dispatch')
  server.methods.set('task.dispatch', (connection, params) => {
    server.methods.set('task.dispatch', dispatch)
    dispatch(connection, params)
    connection.terminate()
    throw new RequestError('internal_error', 'Never heard')
  })
  const team = newTeam()
  const assign = message => calls('bcs_assign_task', { target_bot: 'Walt', message })

  const [lost, repeated, next] = await manage(team, assign('Pay once.'), assign('Pay once.'), assign('Then rest.'))

  expect(lost).toContain('may have carried it out')
  expect(repeated).toContain('ALREADY_SENT')
  expect(valueOf(next).ok).toBe(true)
  const tasks = server.tasks.all.filter(task => task.group === team)
  expect(tasks.map(task => [task.message, task.wasAnnounced])).toEqual([
    ['Pay once.', true],
    ['Then rest.', true],
  ])
})

it('puts merged routing on the final, and lists the candidates for an unknown name', async () => {
  const job = mia.model.script(
    routeTo('Nobody', 'x'),
    routeTo('Walt', 'counts'),
    routeTo('Wes', 'sorts'),
    says('Over.'),
  )
  const run = await newChat().send(mia.bot, job.prompt)

  expect((await run.ended()).payload.routing).toEqual({
    responders: [walt, wes].map(({ bot }) => ({ type: 'bot', value: bot.id })),
    mode: 'required',
    reason: 'counts; sorts',
    include_self: false,
  })
  expect(job.requests[1].toolResults[0]).toMatch(/UNKNOWN_ROUTE_TARGET.*Walt/)
})

it('routes a silent turn with its reason, and delivers an answer whose responder has left', async () => {
  const chat = newChat()
  const silent = await chat.send(mia.bot, mia.model.script(routeTo('Walt', 'Needs a DBA.'), says('NO_REPLY')).prompt)
  expect(await silent.ended()).toMatchObject({ text: 'Needs a DBA.', payload: { routing: { reason: 'Needs a DBA.' } } })

  const leaves = () => (chat.roles.delete(wes.bot), says('Over to Wes.'))
  const stranded = await chat.send(mia.bot, mia.model.script(routeTo('Wes', 'sorts'), leaves).prompt)
  const { text, payload } = await stranded.ended()
  expect([text, payload.routing]).toEqual(['Over to Wes.', undefined])
})

it('stops Bots that only answer each other, until a person speaks', async () => {
  const after = wes.bot.connection
  await wes.dsh.setRows([QUICK_RECONNECT, { id: 'bcn', config: { maxBotRunsInARow: 2 } }])
  await server.connected({ bot: wes.bot, after })
  const chat = newChat()
  const outcomes = []

  for (const variant of ['relay', 'relay', 'relay', 'group', 'relay']) {
    const { state, payload } = await (await chat.send(wes.bot, 'Thanks!', { variant })).ended()
    outcomes.push(payload.errorCode ?? state)
  }

  expect(outcomes).toEqual(['final', 'final', 'BOT_LOOP', 'final', 'final'])
})

it('keeps the routing across an edit of the row, an outage and a kill', async () => {
  const gate = hold()
  const chat = newChat()
  const job = mia.model.script(routeTo('Walt', 'counts'), [gate, says('Over to Walt.')])
  const run = await chat.send(mia.bot, job.prompt)
  const follower = mia.model.script(says('Next.'))
  await chat.send(mia.bot, follower.prompt)
  await gate.reached()

  const after = mia.bot.connection
  await mia.dsh.setRows([QUICK_RECONNECT, { id: 'bcn', config: { maxRunMs: 600_000 } }])
  await server.connected({ bot: mia.bot, after })
  server.faults.down()
  await mia.dsh.waitForLink('bcn', 'retrying')
  gate.release()
  // The next run of the conversation begins only once this one's ending is stored.
  await follower.request()
  await mia.dsh.stop('SIGKILL')
  server.faults.up()
  await mia.dsh.start()

  expect((await run.ended()).payload.routing.responders).toEqual([{ type: 'bot', value: walt.bot.id }])
})
