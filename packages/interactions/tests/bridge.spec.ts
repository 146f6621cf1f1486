// The bridge on a real Cordis context, with a display that records. The networks' suites run it on real DSH.
import { Context } from '@deepseek-ai/cordis'
import { afterEach, expect, it, vi } from 'vitest'
import * as plugin from '../src/index.ts'

afterEach(() => void vi.useRealTimers())

const PLAN = {
  id: 'plan-review',
  question: 'Approve?',
  detail: '# Plan',
  options: [{ label: 'Approve' }, { label: 'Keep planning' }],
  intent: { kind: 'plan-review', approve: 'Approve' },
}

async function startBridge({ userQuestions = {}, ...overrides } = {}) {
  const ctx = new Context()
  const redact = value => JSON.parse(JSON.stringify(value).replaceAll('hunter2', '***'))
  const services = { workhitch: { redact }, agents: { list: () => [] }, tools: {}, userQuestions }
  for (const [name, service] of Object.entries(services)) ctx.provide(name, service)
  await ctx.plugin(plugin, { timeoutMs: 60_000 })

  const log = []
  const display = {
    network: 'net',
    limits: { questions: 1 },
    canShow: kind => kind !== 'plan-review',
    show: async (_request, { earlier }) => void log.push(`show ${earlier}`),
    clear: async (_request, { reason }) => void log.push(`clear ${reason}`),
    ...overrides,
  }
  const attach = () => {
    const channel = ctx.workhitchInteractions.attach(display)
    channel.setReady(true)
    return channel
  }
  const active = {
    run: { network: 'net', id: 'r1', conversation: 'c1' },
    agent: {},
    cwd: '/project',
    signal: new AbortController().signal,
    toolCall: () => ({ args: { command: 'login hunter2' } }),
    waitForPerson: answer => answer,
  }
  const channel = attach()
  return {
    log,
    channel,
    attach,
    next: () => vi.waitUntil(() => channel.waiting()[0], { interval: 1, timeout: 30_000 }),
    approve: () =>
      ctx.waterfall('workhitch/approval', active, { toolName: 'bash', callId: 'c' }, async () => 'passed on'),
    ask: (questions, more) =>
      ctx.waterfall('workhitch/question', active, { questions, ...more }, async () => 'passed on'),
  }
}

it.each([
  [{ kind: 'decision', allow: true }, 'allowed-once'],
  [{ kind: 'decision', allow: 'false' }, 'rejected'],
  [{ kind: 'text', text: 'allow' }, 'rejected'],
  [{ kind: 'choices', choices: {} }, 'rejected'],
  [{ kind: 'dismissed' }, 'rejected'],
])('takes %j as %s, and only from its own conversation', async (answer, expected) => {
  const { approve, next, channel } = await startBridge()
  const outcome = approve()
  const { id, text } = await next()

  expect(text).toBe('Allow bash once, in /project?\nlogin ***')
  expect(channel.answer(id, answer, { conversation: 'c2' }).status).toBe('unknown')
  expect(channel.answer(id, answer, { conversation: 'c1' }).status).toBe('accepted')
  expect(channel.answer(id, { kind: 'decision', allow: true }).status).toBe('repeated')
  expect(await outcome).toBe(expected)
})

it('clears a request that timed out in an outage once the link is back, and never one that was not shown', async () => {
  const { approve, channel, log } = await startBridge()
  vi.useFakeTimers()
  const shown = approve()
  const [{ id }] = channel.waiting()
  await vi.advanceTimersByTimeAsync(1)
  channel.setReady(false)
  const unseen = approve()

  await vi.advanceTimersByTimeAsync(60_000)
  expect([await shown, await unseen, log]).toEqual(['cancelled', 'cancelled', ['show none']])
  for (const isReady of [true, false, true]) {
    channel.setReady(isReady)
    await vi.advanceTimersByTimeAsync(1)
  }

  expect(log).toEqual(['show none', 'clear timed-out'])
  expect(channel.answer(id, { kind: 'decision', allow: true }).status).toBe('closed')
})

it('keeps requests for a row that reloads, and denies them when it stays away', async () => {
  const { approve, channel, attach, log } = await startBridge()
  vi.useFakeTimers()
  const before = approve()
  await channel.detach()
  const meanwhile = approve()
  const again = attach()
  await vi.advanceTimersByTimeAsync(30_000)
  expect([log, again.waiting().length]).toEqual([['show none', 'show shown', 'show none'], 2])

  await again.detach()
  await vi.advanceTimersByTimeAsync(10_000)

  expect([await before, await meanwhile, await approve()]).toEqual(['unavailable', 'unavailable', 'passed on'])
})

it('tries again when showing fails, and says that the first try is in doubt', async () => {
  const show = vi.fn().mockRejectedValueOnce(new Error('busy')).mockResolvedValue({ unshowable: 'too long' })
  const { approve, log } = await startBridge({ show })

  expect(await approve()).toBe('unavailable')
  expect(show.mock.calls.map(([, attempt]) => attempt.earlier)).toEqual(['none', 'in-doubt'])
  await vi.waitUntil(() => log.includes('clear unavailable'), { timeout: 30_000 })
})

it.each([
  [' approve\r\n', { selected: ['Approve'] }],
  ['2', { selected: ['Keep planning'] }],
  ['approve, but later', { selected: [], custom: 'approve, but later' }],
])('asks for a plan as a question where it must, and reads the message %j', async (text, expected) => {
  const { ask, next, channel } = await startBridge()
  const answers = ask([PLAN])
  const request = await next()

  expect(request.text).toBe('Approve?\n# Plan\n1. Approve\n2. Keep planning')
  channel.answer(request.id, { kind: 'text', text })

  expect(await answers).toEqual({ answers: [{ id: 'plan-review', ...expected }] })
})

// No 0.2 build is run here: the next two cases build its documented shapes by hand.
it.each([
  [true, 'Once'],
  [false, 'Never'],
])('treats a question that grants a permission as an approval (allow: %s)', async (allow, label) => {
  const { ask, next, channel } = await startBridge()
  const options = ['Always', 'Once', 'Never'].map(name => ({ label: name }))
  const intent = { kind: 'approval', approve: 'Once', reject: 'Never', always: 'Always' }
  const answers = ask([{ id: 'grant', question: 'Use the camera?', options, intent }])
  const request = await next()

  expect([request.kind, request.text]).toEqual(['approval', expect.stringContaining('Use the camera?')])
  channel.answer(request.id, { kind: 'decision', allow })

  expect(await answers).toEqual({ answers: [{ id: 'grant', selected: [label] }] })
})

it("holds a timed question for the host's remaining time, then clears it", async () => {
  const attachWait = vi.fn(async function* () {
    yield { remainingMs: 5 }
  })
  const { ask, log } = await startBridge({ userQuestions: { attachWait } })

  const answers = ask([{ id: 'q', question: 'Quick?' }], { wait: { callId: 'c9', timed: true } })

  await expect(answers).rejects.toMatchObject({ name: 'UserQuestionError', code: 'ASK_TIMED_OUT' })
  expect(attachWait.mock.calls[0].slice(1)).toEqual(['c9', expect.objectContaining({ aborted: true })])
  expect(log).toEqual(['show none', 'clear withdrawn'])
})
