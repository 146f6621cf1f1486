// What reaches the agent, in the cases where the test must drive the server's own clock or see inside it.
import {
  calls,
  DISK_PLUGIN,
  file,
  hold,
  reportsToolResult,
  runs,
  says,
  SLOW_SYNC_MS,
  troubleDisk,
  until,
} from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { acts, completes, QUICK, reaches, reconnecting, startWorker } from './support.ts'

let server, dsh, workspace
beforeAll(async () => {
  const worker = await startWorker({ plugins: { disk: DISK_PLUGIN } })
  ;({ server, dsh } = worker)
  workspace = server.workspace
  return worker.stop
})

const create = (job, more) => workspace.create({ title: 'A task', body: job.prompt, ...more })
const toolCalls = () => server.calls.filter(call => call.body.includes('tools/call'))
const configure = config => reconnecting(dsh, () => dsh.setRows([{ id: 'agentrq', config: { ...QUICK, ...config } }]))
const autopull = action => calls('agentrq_autopull', { action })

it('runs a task once that arrives as a push, a reminder and a dequeue result', async () => {
  const job = dsh.model.script(says('Once.'))
  const task = create(job)
  for (let times = 0; times < 20; times++) workspace.poll()
  await reaches(task, 'blocked')
  workspace.offer(task)
  await reaches(create(dsh.model.script(says('Another.'))), 'blocked')

  expect([job.starts, await reaches(task, 'blocked')]).toEqual([1, ['Once.']])
})

it('claims a task only when its record is on disk', async () => {
  using _slow = troubleDisk(dsh, 'slow')
  const createdAtMs = performance.now()
  const task = create(dsh.model.script(says('Recorded first.')))

  await until('the claim', () => task.status !== 'notstarted')

  expect(performance.now() - createdAtMs).toBeGreaterThanOrEqual(SLOW_SYNC_MS)
  await reaches(task, 'blocked')
})

it('runs a task whose claim arrived and was never confirmed', async () => {
  const job = dsh.model.script(says('Claimed once.'))
  workspace.setStatusAsAgent = (...args) => {
    delete workspace.setStatusAsAgent
    void server.faults.cut()
    workspace.setStatusAsAgent(...args)
  }

  expect(await reaches(create(job), 'blocked')).toEqual(['Claimed once.'])
})

it('hands a reply to the running turn at its next step, with its file', async () => {
  const gate = hold()
  const task = create(dsh.model.script([gate, runs('true')], says('Unheard.')))
  await gate.reached()
  const reply = dsh.model.script(says('Heard in time.'))

  workspace.respond(task, 'text', reply.prompt, [file('late.txt', 'x')])
  await until('the download', () => toolCalls().some(call => call.body.includes('downloadAttachment')))
  // An empty message is pushed and not stored. The read that it sets off comes after the reply is handed over.
  const before = toolCalls().length
  workspace.respond(task, 'text')
  await until('the next read', () => toolCalls().length > before)
  gate.release()

  expect(await reaches(task, 'blocked')).toEqual(['Heard in time.'])
  expect((await reply.request()).prompt).toMatch(/"late.txt": \/.+late.txt/)
  expect(gate.requests[0].abandoned).toBe(false)
})

it('leaves a task rejected that the person rejects while the files of a reply are fetched', async () => {
  const task = create(dsh.model.script(says('Send the files.')))
  await reaches(task, 'blocked')
  const files = ['a', 'b', 'c', 'd', 'e'].map(name => file(name, 'x'))
  workspace.respond(task, 'text', dsh.model.script(hold()).prompt, files)
  for (const attachment of task.messages.at(-1).attachments) {
    Object.defineProperty(attachment, 'data', {
      get() {
        if (task.status === 'ongoing') workspace.respond(task, 'reject')
        return 'eA=='
      },
    })
  }

  await reaches(task, 'rejected')
  await reaches(create(dsh.model.script(says('Another.'))), 'blocked')

  expect(await reaches(task, 'rejected')).toEqual(['Send the files.'])
})

it('runs a task without a file whose download breaks every time', async () => {
  const job = dsh.model.script(says('Without it.'))
  const task = workspace.store({ title: 'A task', body: job.prompt, attachments: [file('huge.bin', 'x')] })
  Object.defineProperty(task.attachments[0], 'data', { get: () => (void server.faults.cut(), 'eA==') })

  workspace.offer(task)

  expect(await reaches(task, 'blocked')).toEqual(['Without it.'])
  expect((await job.request()).prompt).toMatch(/"huge.bin": attachment \w+ could not be fetched/)
})

it("keeps the model's tools working after the server has restarted or lost the session", async () => {
  await reconnecting(dsh, () => server.restart())
  const forgetsSession = () => (server.sessions.live.clear(), [])
  const job = dsh.model.script([forgetsSession, acts('get', {})], completes(), says('Still working.'))

  expect(await reaches(create(job), 'completed')).toEqual(['Still working.'])
  expect((await job.request(1)).toolResults).toEqual([expect.stringContaining('Status: ongoing')])
})

it('notices at a ping that the running task was deleted, and takes the next', async () => {
  const gate = hold()
  const task = create(dsh.model.script(gate))
  await gate.reached()
  const next = create(dsh.model.script(says('Next.')))

  workspace.tasks.delete(task.id)
  server.ping()

  await gate.abandoned()
  expect(await reaches(next, 'blocked')).toEqual(['Next.'])
})

it('puts back in the queue a task that the person reopened in mid-run', async () => {
  const gate = hold()
  const task = create(dsh.model.script([gate, says('An attempt.')]))
  await gate.reached()

  workspace.setStatusAsPerson(task, 'notstarted')
  gate.release()

  expect(await reaches(task, 'blocked', 2)).toEqual(['An attempt.', 'An attempt.'])
})

it("answers the status check for a stranded task of its own, and not for the person's", async () => {
  const check = dsh.model.on('has been ongoing without you', says('Where it stands.'))
  const own = create(dsh.model.script(says('Waiting.')))
  await reaches(own, 'blocked')
  const persons = workspace.store({ title: 'Mine', body: 'Mine', assignee: 'human', status: 'ongoing' })
  workspace.checkStatus()
  persons.status = 'blocked'

  own.status = 'ongoing'
  workspace.checkStatus()

  expect(await reaches(own, 'blocked', 2)).toEqual(['Waiting.', 'Where it stands.'])
  expect(check.starts).toBe(1)
})

it('passes on which event to publish, and hears the reply to a task that the agent handed to the person', async () => {
  const job = dsh.model.script(
    acts('create', { title: 'Sign', body: 'Please sign.', assignee: 'human' }),
    says('Asked.'),
  )
  await reaches(create(job, { event: 'built' }), 'blocked')
  const delegated = [...workspace.tasks.values()].at(-1)

  workspace.respond(delegated, 'text', dsh.model.script(completes(), says('Thank you.')).prompt)

  expect(await reaches(delegated, 'completed')).toEqual(['Thank you.'])
  expect((await job.request()).prompt).toContain('publish the event "built"')
})

it('refuses a 20 MB task without calling the model', async () => {
  const job = dsh.model.script()
  const task = create(job, { body: job.prompt + 'x'.repeat(20_000_000) })

  expect(await reaches(task, 'blocked')).toEqual([expect.stringContaining('maxMessageBytes')])
  expect(job.starts).toBe(0)
  workspace.tasks.delete(task.id)
})

it('starts nothing during a pause, and loses nothing', async () => {
  const waiting = create(dsh.model.script(says('Waiting.')))
  await reaches(waiting, 'blocked')
  const [paused, reply, queued] = [hold(), dsh.model.script(says('Heard.')), dsh.model.script(says('Taken.'))]
  await configure({ maxRunningRuns: 3 })
  const pauser = dsh.model.script(autopull('pause'), [paused, autopull('resume')], says('Resumed.'))
  create(pauser)
  await paused.reached()

  workspace.respond(waiting, 'text', reply.prompt)
  const task = create(queued)
  workspace.offer(task)
  await reaches(waiting, 'ongoing')
  await reconnecting(dsh, () => server.faults.cut())
  expect([reply.starts, task.status]).toEqual([0, 'notstarted'])
  paused.release()

  expect(await reaches(waiting, 'blocked', 2)).toEqual(['Waiting.', 'Heard.'])
  expect(await reaches(task, 'blocked')).toEqual(['Taken.'])
  expect(JSON.parse((await pauser.request(1)).toolResults[0])).toMatchObject({ active: false, connected: true })
  await configure({})
})

it('claims no task while the operator has paused it, and takes the next on resume', async () => {
  const plugin = dsh.home.writePlugin(
    'pauser',
    `export const inject = ['workhitch']
     export const apply = (ctx, { action }) => ctx.workhitch.operator[action]('agentrq')`,
  )
  const operator = action =>
    dsh.setRows([{ id: 'agentrq', config: QUICK }, plugin, { id: 'pauser', config: { action } }])
  await operator('pause')
  const task = create(dsh.model.script(says('Taken.')))
  await reconnecting(dsh, () => server.faults.cut())
  await reconnecting(dsh, () => server.faults.cut())
  expect(task.status).toBe('notstarted')

  await operator('resume')
  expect(await reaches(task, 'blocked')).toEqual(['Taken.'])
})

it('gives pull_now the next task, and does not run it as well', async () => {
  const [gate, pulled] = [hold(), dsh.model.script()]
  const task = create(dsh.model.script([gate, autopull('pull_now')], reportsToolResult()))
  await gate.reached()
  const next = create(pulled)
  gate.release()

  const [report] = await reaches(task, 'blocked')

  expect(JSON.parse(report).task).toMatchObject({ id: next.id, text: expect.stringContaining(pulled.prompt) })
  expect([next.status, pulled.starts]).toEqual(['ongoing', 0])
  next.status = 'completed'
})

it('shows why it cannot claim in an archived workspace, and goes on afterwards', async () => {
  workspace.isArchived = true
  const task = create(dsh.model.script(says('At last.')))
  await dsh.waitForLine(/agentrq is ready: workspace is archived/)

  workspace.isArchived = false
  server.ping()

  expect(await reaches(task, 'blocked')).toEqual(['At last.'])
})

it('hears a reply to a task that was finished long ago and written to during an outage', async () => {
  const old = create(dsh.model.script(completes(), says('Done.')))
  await reaches(old, 'completed')
  const later = Array.from({ length: 60 }, () => workspace.store({ title: 'Later', body: '', status: 'completed' }))
  for (const task of later) {
    workspace.postAsAgent(task, 'Done too.')
    workspace.respond(task, 'text')
  }
  await until('all to be read', () => later.every(({ id }) => toolCalls().some(call => call.body.includes(id))))

  await reconnecting(dsh, () => {
    server.faults.down()
    for (const session of server.sessions.live.values()) session.stream = undefined
    workspace.respond(old, 'text', dsh.model.script(says('Still here.')).prompt)
    server.faults.up()
  })
  using _pings = setInterval(() => server.ping(), 100)

  expect(await reaches(old, 'completed', 2)).toEqual(['Done.', 'Still here.'])
  for (const { id } of later) workspace.tasks.delete(id)
})

it('keeps from the agent what a sender outside allowFrom wrote before the task began', async () => {
  await configure({ allowFrom: 'human' })
  const job = dsh.model.script(says('Only the task.'))
  const task = workspace.store({ title: 'A task', body: job.prompt })
  task.messages.push({ id: '0slack00001', sender: 'slack', text: 'From a stranger.', attachments: [] })

  workspace.offer(task)

  await reaches(task, 'blocked')
  expect((await job.request()).body).not.toContain('From a stranger.')
  await configure({})
})

it('gives up a stream without pings, and finds the task that it missed', async () => {
  await configure({ silenceTimeoutMs: 1000 })
  using _pings = setInterval(() => server.ping(), 100)
  // The socket stays open, and the server writes to it no more.
  for (const session of server.sessions.live.values()) session.stream = undefined

  const task = create(dsh.model.script(says('Found.')))

  await dsh.waitForLine('has sent nothing for 1 s')
  expect(await reaches(task, 'blocked')).toEqual(['Found.'])
  await configure({})
})

it('names the tools after serverName, and with catchUpOnStart off waits for a push', async () => {
  await configure({ serverName: 'desk', catchUpOnStart: false })
  const job = dsh.model.script(autopull('status'), completes('desk'), says('Pushed.'))
  const task = workspace.store({ title: 'A task', body: job.prompt })
  await reconnecting(dsh, () => server.faults.cut())
  await reconnecting(dsh, () => server.faults.cut())
  expect(task.status).toBe('notstarted')

  workspace.offer(task)

  expect(await reaches(task, 'completed')).toEqual(['Pushed.'])
  const { system, toolResults } = await job.request(1)
  expect(system).toContain('mcp__desk__updateTaskStatus')
  expect(JSON.parse(toolResults[0])).toMatchObject({ active: true, connected: true, lastDeliveredTaskId: task.id })
})

it('with deliverPushes and mountBridge off, takes no task and offers no tool', async () => {
  await configure({ deliverPushes: 'False' })
  const job = dsh.model.script(says('Later.'))
  const task = create(job)
  await reconnecting(dsh, () => server.faults.cut())
  expect(task.status).toBe('notstarted')

  await configure({ mountBridge: false, guidance: false })

  await reaches(task, 'blocked')
  expect((await job.request()).body).not.toContain('mcp__agentrq__')
})

it.for([
  [{ url: 'not a url' }, /url \(AGENTRQ_WORKSPACE_MCP_URL\) is not a URL/],
  [{ serverName: 'two words' }, /serverName: must be 1 to 32/],
  [{ requestTimeoutMs: 'soon' }, /requestTimeoutMs: .+correct the row/i],
])('shows the setting %o as a failed link, and stays up', async ([config, line]) => {
  await dsh.setRows([{ id: 'agentrq', config }])

  expect(await dsh.waitForLine(line)).toContain('agentrq is failed')
})

it('takes a bearer token, and a URL as people paste it', async () => {
  await configure({ url: ` ${server.endpoint}/\r\n`, token: `Bearer ${server.token} ` })

  expect(await reaches(create(dsh.model.script(says('Signed in.'))), 'blocked')).toEqual(['Signed in.'])
})
