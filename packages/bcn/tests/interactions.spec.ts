import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { asks, BcnServer, WebUser, calls, Dsh, runs, runsEscalated, says, until } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'

/** Switches plan mode on when a message says so, asks for leave to read, and prints what a status panel would hear. */
const OTHER_PLUGIN = `
export const inject = ['agents', 'agentPresets', 'workhitchInteractions']
export function apply(ctx) {
  ctx.on('agent/inbox/inserted', ({ agent, message }) => {
    if (message.content[0].text.includes('Plan first.')) queueMicrotask(() => ctx.agentPresets.serviceFor(agent, 'planMode').set(agent, true))
  })
  ctx.on('tools/pre-execute', (exec, next) => (exec.name === 'read' ? { kind: 'ask', reason: 'It is private.' } : next()))
  ctx.on('workhitch/interaction', (request, closing) =>
    console.error('panel: %s %s, %d waiting', request.id, closing?.reason ?? request.run.state, ctx.workhitchInteractions.waiting().length))
}`

const QUICK_RECONNECT = { id: 'bcn-transport', config: { reconnectInitialMs: 100, reconnectMaxMs: 1000 } }

let server: BcnServer
let dsh: Dsh

beforeAll(async () => {
  const resources = new AsyncDisposableStack()
  server = resources.use(await BcnServer.start())
  const options = { profile: 'web', packages: ['bundle'], env: server.env(), rows: [QUICK_RECONNECT] }
  dsh = resources.use(await Dsh.start({ ...options, plugins: { other: OTHER_PLUGIN } }))
  await dsh.waitForLink('bcn')
  return () => resources.disposeAsync()
})

const exists = file => existsSync(join(dsh.workspace, file))
const labelled = (...labels) => labels.map(label => ({ label }))

async function start(step, more = '') {
  const job = dsh.model.script(step, says('Finished.'))
  const run = await server.send(`${job.prompt}${more}`)
  const result = async () => (await job.request(1)).toolResults[0]
  return { run, result, card: index => server.interactions.card(run, index) }
}

async function reconnected(disturb) {
  const after = server.bot.connection
  await disturb()
  await server.connected({ after })
}

it('shows the real command and directory, offers two decisions, and takes a repeated answer calmly', async () => {
  mkdirSync(join(dsh.workspace, 'sub'))
  const escalation = { workdir: 'sub', sandbox_permissions: 'danger-full-access', justification: 'It needs to.' }
  const { run, card } = await start(runs('echo once >> log; cat log', escalation))
  const approval = await card()

  expect(approval.payload).toMatchObject({
    kind: 'exec',
    command: 'echo once >> log; cat log',
    cwd: join(dsh.workspace, 'sub'),
    description: expect.stringContaining('It needs to.'),
    toolCallId: run.tools[0].toolCallId,
    options: [{ decision: 'allow_once' }, { decision: 'deny' }],
  })
  await dsh.waitForLine(`panel: ${approval.id} running, 1 waiting`)
  const replies = await Promise.all([approval.decide('allow_once'), approval.decide('allow_once')])

  expect(replies.map(reply => reply.ok)).toEqual([true, true])
  expect(await approval.resolved()).toMatchObject({ decision: 'allow_once' })
  await run.ended()
  expect(run.tools[1].result.content[0].text.trim()).toBe('once')
  expect((await approval.decide('allow_once')).ok).toBe(true)
  await dsh.waitForLine(`panel: ${approval.id} answered, 0 waiting`)
})

it('shows the arguments of a tool that is no shell', async () => {
  const { run, card } = await start(calls('read', { file_path: 'diary.txt' }))
  const approval = await card()

  expect(approval.payload).toMatchObject({ command: 'read {"file_path":"diary.txt"}', description: 'It is private.' })
  await approval.decide('deny')
  await run.ended()
})

it('grants nothing on an answer for another run, of another kind, or after a denial or an abort', async () => {
  const denied = await start(runsEscalated('touch denied'))
  const aborted = await start(runsEscalated('touch aborted'))
  const [first, second] = [await denied.card(), await aborted.card()]

  const misdirected = await first.resolve({ decision: 'allow_once', runId: aborted.run.id, bcsRunId: aborted.run.id })
  const wrongKind = await first.resolve({ decision: 'allow_once', kind: 'mode_switch' })
  expect([misdirected.error.code, wrongKind.error.code]).toEqual(['INTERACTION_NOT_FOUND', 'INVALID_REQUEST'])
  await Promise.all([first.decide('deny'), first.decide('allow_once'), aborted.run.abort()])

  expect((await second.decide('allow_once')).error.code).toBe('INTERACTION_NOT_FOUND')
  expect(await first.resolved()).toMatchObject({ decision: 'deny' })
  expect(await denied.result()).toMatch(/rejected/)
  expect([exists('denied'), exists('aborted')]).toEqual([false, false])
})

it('shows a request again, under its id, to a server that has restarted', async () => {
  const { run, card } = await start(runsEscalated('touch after-restart'))
  const before = await card()

  await reconnected(() => server.restart())
  const after = await card()
  await after.decide('allow_once')

  await run.ended()
  expect([after === before, after.id, exists('after-restart')]).toEqual([false, before.id, true])
})

it('shows a request that arose in an outage', async () => {
  const outage = Promise.withResolvers()
  const job = dsh.model.script(() => outage.promise)
  const run = await server.send(job.prompt)
  server.faults.down()
  await dsh.waitForLink('bcn', 'retrying')
  const fromLine = dsh.process.lines.length
  outage.resolve(runsEscalated('touch in-outage'))
  await dsh.waitForLine(/panel: .* 1 waiting/, fromLine)
  server.faults.up()
  expect((await server.interactions.card(run)).isOpen).toBe(true)
  await run.abort()
})

it('clears its requests when the bridge is unloaded', async () => {
  const job = dsh.model.script(runsEscalated('touch unloaded'), runs('sleep 600'))
  const run = await server.send(job.prompt)
  const approval = await server.interactions.card(run)

  await dsh.setRows([QUICK_RECONNECT, { id: 'workhitch-interactions', config: { timeoutMs: 500_000 } }])

  expect(await approval.resolved()).toMatchObject({ decision: 'deny' })
  await run.abort()
})

it('refuses a command that is too large to be shown whole', async () => {
  const { run, result } = await start(runsEscalated(`touch huge # ${'x'.repeat(300_000)}`))

  expect(await result()).toMatch(/approval/)
  expect([server.interactions.of(run), exists('huge')]).toEqual([[], false])
  await dsh.waitForLine('larger than BCN allows')
})

it('passes on a typed "other" answer, several choices, free text and a skip', async () => {
  const { card, result } = await start(
    asks(
      { id: 'colour', question: 'Which colour?', header: 'Paint', options: labelled('Red', 'Blue') },
      { id: 'rooms', question: 'Which rooms?', options: labelled('Hall', 'Attic', 'Den'), multi_select: true },
      { id: 'when', question: 'By when?' },
      { id: 'extra', question: 'Anything else?' },
    ),
  )
  const questions = await card()
  expect((await questions.resolve({ action: 'submit', answers: { ghost: { values: ['x'] } } })).ok).toBe(false)

  await questions.submit({
    colour: { typed: 'teal' },
    rooms: { picks: ['Hall', 'Den'], typed: 'the shed' },
    when: { typed: 'Friday' },
  })

  expect(JSON.parse(await result()).answers).toEqual([
    { id: 'colour', selected: [], custom: 'teal' },
    { id: 'rooms', selected: ['Hall', 'Den'], custom: 'the shed' },
    { id: 'when', selected: [], custom: 'Friday' },
    { id: 'extra', selected: [] },
  ])
  expect(await questions.resolved()).toMatchObject({ action: 'submit' })
})

it('asks for more questions and options than one request holds', async () => {
  const letters = labelled('A', 'B', 'C', 'D', 'E', 'F')
  const { run, card, result } = await start(
    asks(
      { id: 'one', question: 'Pick one.', options: letters },
      { id: 'many', question: 'Pick many.', options: letters, multi_select: true },
      ...['x', 'y'].map(id => ({ id, question: `What is ${id}?` })),
    ),
  )

  const first = await card(0)
  const [, , secondHalf] = first.payload.questions.map(question => question.questionId)
  const picks = { one: { picks: ['More options…'] }, many: { picks: ['A'] }, [secondHalf]: { picks: ['F'] } }
  await first.submit({ ...picks, x: { typed: '1' } })
  await (await card(1)).submit({ one: { picks: ['F'] }, y: { typed: '2' } })

  expect(JSON.parse(await result()).answers).toEqual([
    { id: 'one', selected: ['F'] },
    { id: 'many', selected: ['A', 'F'] },
    { id: 'x', selected: [], custom: '1' },
    { id: 'y', selected: [], custom: '2' },
  ])
  expect(server.interactions.of(run)).toHaveLength(2)
})

it('tells the model that a question was dismissed', async () => {
  const { card, result } = await start(asks({ id: 'q', question: 'May I?' }))

  await (await card()).resolve({ action: 'cancel' })

  expect(await result()).toContain('dismissed')
})

it.each([
  ['approve', 'Plan approved'],
  ['keep_planning', 'keep planning'],
  ['allow_once', 'keep planning'],
])('reviews a plan as a mode switch: %s', async (decision, told) => {
  const { card, result } = await start(calls('exit_plan_mode', { plan: '# Paint\nAll of it.' }), ' Plan first.')
  const review = await card()
  expect(review.payload).toMatchObject({ kind: 'mode_switch', fromMode: 'plan', description: '# Paint\nAll of it.' })

  await review.decide(decision)

  expect(await result()).toContain(told)
})

it('tells a subagent at once that nobody can be asked, and shows nothing', async () => {
  const child = dsh.model.script([runsEscalated('touch by-child'), asks({ id: 'q', question: 'May I?' })])
  const { run } = await start(
    calls('subagent', { description: 'Help', prompt: child.prompt, run_in_background: false }),
  )

  expect((await run.ended()).state).toBe('final')
  expect((await child.request(1)).toolResults).toEqual([
    expect.stringMatching(/^Error/),
    expect.stringMatching(/^Error/),
  ])
  expect([server.interactions.of(run), exists('by-child')]).toEqual([[], false])
})

it("leaves a local session's approval, and a local turn's, to the browser, and sends it no other", async () => {
  using browser = await WebUser.open(dsh)
  const remote = await start(runsEscalated('touch remote'))
  await (await remote.card()).decide('allow_once')
  await remote.run.ended()
  const remoteSession = dsh.model.requests.at(-1).sessionId
  const cardsBefore = server.interactions.cards.length
  expect(browser.askedBy).toEqual([])

  await browser.type(dsh.model.script(runsEscalated('touch local')).prompt, 'local-session', dsh.workspace)
  await browser.allow('local-session')
  await browser.type(dsh.model.script(runsEscalated('touch local-turn')).prompt, remoteSession)
  await browser.allow(remoteSession)

  await until('both commands to run', () => exists('local') && exists('local-turn'))
  expect(server.interactions.cards).toHaveLength(cardsBefore)
  const history = await server.bot.connection.request('chat.history', { session_key: remote.run.session })
  expect(history.payload.messages.map(message => message.role)).toEqual(['user', 'assistant'])
})
