// What reaches the thread, and what is left of a task's session, when the link or the process fails.
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { calls, fails, file, hold, reportsToolResult, runs, runsEscalated, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { acts, completes, QUICK, reaches, reconnecting, startWorker } from './support.ts'

const RELEASES = `export function apply(ctx) {
  ctx.on('agent/disposed', ({ agent }) => console.error('released ' + agent.id))
}`

let server, dsh, workspace
beforeAll(async () => {
  const worker = await startWorker({
    packages: ['core', 'interactions', 'agentrq'],
    plugins: { releases: RELEASES },
    rows: [
      { id: 'agentrq', config: QUICK },
      { id: 'workhitch-interactions', config: { timeoutMs: 1000 } },
    ],
  })
  ;({ server, dsh } = worker)
  workspace = server.workspace
  return worker.stop
})

const create = (job, more) => workspace.create({ title: 'A task', body: job.prompt, ...more })
const inBackground = command => runs(command, { run_in_background: true })

it('releases the agent of a completed task', async () => {
  const task = create(dsh.model.script(completes(), says('Done.')))

  await reaches(task, 'completed')

  expect(await dsh.waitForLine(task.id)).toMatch(/^released agentrq-task-/)
})

it("posts the model's reply once when its confirmation is lost, and an equal one again", async () => {
  const gate = hold()
  const tick = acts('reply', { text: 'Tick.' })
  const task = create(dsh.model.script([gate, tick], tick, says('Over.')))
  await gate.reached()
  workspace.postAsAgent = (...args) => {
    delete workspace.postAsAgent
    void server.faults.cut()
    return workspace.postAsAgent(...args)
  }

  gate.release()

  expect(await reaches(task, 'blocked')).toEqual(['Tick.', 'Tick.', 'Over.'])
})

it('blocks a task whose run failed after the model had completed it, but not one that was finished before', async () => {
  const task = create(dsh.model.script(completes(), fails(400, 'planted failure')))
  expect(await reaches(task, 'blocked')).toEqual([expect.stringContaining('planted failure')])

  workspace.respond(task, 'text', dsh.model.script(completes(), says('Done.')).prompt)
  await reaches(task, 'completed', 2)
  workspace.respond(task, 'text', dsh.model.script(fails(400, 'planted failure')).prompt)

  await reaches(task, 'completed', 3)
  await reaches(create(dsh.model.script(says('Another.'))), 'blocked')
  expect(task.status).toBe('completed')
})

it.for([
  ['rejected', 'completed'],
  ['completed', 'blocked'],
])(`does not undo the person's "%s" with a "%s" that waited out an outage`, async ([persons, status]) => {
  const gate = hold()
  const job = dsh.model.script([gate, acts('updateStatus', { status })], says('Done anyway.'))
  const task = create(job)
  await gate.reached()

  await reconnecting(dsh, async () => {
    server.faults.down()
    gate.release()
    await job.request(1)
    workspace.setStatusAsPerson(task, persons)
    server.faults.up()
  })

  await dsh.waitForLine(`released agentrq-task-${task.id}-`)
  await reaches(create(dsh.model.script(says('Another.'))), 'blocked')
  expect(task.status).toBe(persons)
})

it.for([400, 403, 429, 502])('keeps an answer that a proxy refuses with %i for a while', async status => {
  const gate = hold()
  const task = create(dsh.model.script([gate, says('Through at last.')]))
  await gate.reached()

  server.refuse({ status, times: status === 429 ? 1 : 2, retryAfterSeconds: 0 })
  gate.release()

  expect(await reaches(task, 'blocked')).toEqual(['Through at last.'])
})

it("connects again after a proxy's page with 403", async () => {
  server.refuse({ status: 403, body: '<html>Just a moment</html>', times: 1 })

  await reconnecting(dsh, () => server.faults.cut())

  expect(dsh.stderr).not.toContain('agentrq is failed')
})

it('denies an approval that nobody answers, and says so in the thread', async () => {
  const task = create(dsh.model.script(runsEscalated('touch unapproved'), says('Not allowed.')))

  const replies = await reaches(task, 'blocked', 2)

  expect(replies.toSorted()).toEqual(['Not allowed.', expect.stringContaining('in time, so it was denied')])
  expect(existsSync(join(dsh.workspace, 'unapproved'))).toBe(false)
})

it('tells the model what is wrong with a call', async () => {
  const job = dsh.model.script(
    acts('reply', { chatId: '0zzzzzzzzzz', text: 'Hello?' }),
    acts('updateStatus', { status: 'done' }),
    acts('updateStatus', { status: 'notstarted' }),
    says('I see.'),
  )

  await reaches(create(job), 'blocked')

  expect((await job.request(3)).messages.filter(({ role }) => role === 'tool').map(({ text }) => text)).toEqual([
    expect.stringContaining('there is no task 0zzzzzzzzzz'),
    expect.stringContaining('status must be one of'),
    expect.stringContaining('straight back'),
  ])
  expect(dsh.stderr).not.toContain('set aside')
})

it('answers a download of the model with a path', async () => {
  const downloads = () =>
    calls('mcp__agentrq__downloadAttachment', { taskId: task.id, attachmentId: task.attachments[0].id })
  const opens = request => runs(`cat ${request.toolResults[0].split(' ').at(-1)}`)
  const task = create(dsh.model.script(downloads, opens, reportsToolResult()), {
    attachments: [file('a.txt', 'heron')],
  })

  expect(await reaches(task, 'blocked')).toEqual(['heron'])
})

it('keeps a task ongoing while a job runs, and posts what the agent says when it ends', async () => {
  const task = create(dsh.model.script(inBackground('until test -e go; do sleep 0.05; done'), says('Started.')))
  await reaches(task, 'ongoing')
  const next = create(dsh.model.script(() => says(`It was ${task.status}.`)))
  dsh.model.on(/background job/i, says('The job is over.'))
  server.ping()

  writeFileSync(join(dsh.workspace, 'go'), '')

  expect(await reaches(task, 'blocked', 2)).toEqual(['Started.', 'The job is over.'])
  expect(await reaches(next, 'blocked')).toEqual(['It was blocked.'])
})

it('does not strand a task whose job died with the worker', async () => {
  const task = create(dsh.model.script(inBackground('sleep 600'), says('Started.')))
  await reaches(task, 'ongoing')

  await dsh.restart()

  expect(await reaches(task, 'blocked', 2)).toEqual(['Started.', expect.stringContaining('in the background')])
})

it('goes on in a session that only its id ties to the task, as the official plugin leaves them', async () => {
  const first = dsh.model.script(says('The word is heron.'))
  const task = create(first)
  await reaches(task, 'blocked')
  await dsh.stop()
  rmSync(join(dsh.home.path, 'workhitch'), { recursive: true })
  await dsh.start()
  await dsh.waitForLink('agentrq')
  const second = dsh.model.script(says('I remember.'))

  workspace.respond(task, 'text', second.prompt)

  expect(await reaches(task, 'blocked', 2)).toEqual(['The word is heron.', 'I remember.'])
  const { sessionId, body } = await second.request()
  expect([sessionId, body.includes('The word is heron.')]).toEqual([(await first.request()).sessionId, true])
})

it('follows an upgrade of the server to the grouped tools, and splits an answer over its size limit', async () => {
  workspace.generation = 'grouped'
  await reconnecting(dsh, () => server.restart())
  const fork = dsh.model.script(says('A fork.'))
  await reaches(create(fork, { status: 'ongoing' }), 'blocked')
  const answer = `a${'😀'.repeat(1_250_000)}`
  const job = dsh.model.script(completes(), says(answer))
  const task = create(job)

  await until('both parts', () => task.messages.filter(message => message.text.length > 1000).length === 2)

  expect((await reaches(task, 'completed')).join('') === answer).toBe(true)
  expect((await job.request()).tools).not.toContain('mcp__agentrq__getTask')
})
