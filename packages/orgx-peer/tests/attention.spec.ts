import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { asks, reportsToolResult, runsEscalated, until } from '@workhitch/dsh-testkit'
import { describe, expect, it, onTestFinished } from 'vitest'
import { useWorld } from './world.ts'

const world = useWorld({
  profile: 'web',
  prepare({ dsh, gateway }) {
    dsh.home.writeCredentials({ ORGX_API_KEY: gateway.key })
    return { ORGX_API_KEY: undefined }
  },
})
const COLOUR = { id: 'colour', question: 'Which colour?', options: [{ label: 'Red' }, { label: 'Blue' }] }

/** Each in a directory of its own, so that the cases can wait side by side. */
function dispatch(step, task = { initiative_id: randomUUID() }, frame = {}) {
  const directory = world.repo(randomUUID())
  const { run } = world.dispatch([step, reportsToolResult()], { ...task, repo_path: directory }, frame)
  return { run, hasRun: () => existsSync(join(directory, 'marker')) }
}

describe.concurrent('a person on OrgX', () => {
  it('approves a command, which then runs', async ({ expect }) => {
    const { run, hasRun } = dispatch(runsEscalated('touch marker'))
    const decision = await run.decision()
    expect(decision.request).toMatchObject({
      attention_kind: 'permission',
      context: expect.stringContaining('touch marker'),
    })
    expect(hasRun()).toBe(false)

    decision.choose('Allow once')

    await run.ended()
    await until('the continuation to be reported', () => decision.states.length === 2)
    expect([hasRun(), decision.states]).toEqual([true, ['resuming', 'resumed']])
  })

  it.for([{ answer: ['allow_once', 'deny'] }, { answer: 'allow_once', status: 'declined' }, { answer: true }, {}])(
    'grants nothing with %j',
    async (resolution, { expect }) => {
      const { run, hasRun } = dispatch(runsEscalated('touch marker'))

      ;(await run.decision()).resolve(resolution)

      expect([(await run.ended()).outcome, hasRun()]).toEqual(['awaiting_review', false])
    },
  )

  it('answers two questions, by option and in words, for a run whose id is no UUID', async ({ expect }) => {
    const { run } = dispatch(asks(COLOUR, { id: 'name', question: 'Which name?' }), undefined, { run_id: 'run-8' })

    ;(await run.decision(0)).choose('Blue')
    ;(await run.decision(1)).resolve({ resolution_context: { note: 'Heron' } })

    expect((await run.ended()).text).toMatch(/"selected":\["Blue"\].*"custom":"Heron"/)
  })

  it('is told when the run is cancelled', async ({ expect }) => {
    const { run } = dispatch(asks(COLOUR))
    const decision = await run.decision()
    await until('a poll', () => world.gateway.calls.some(call => call.route.endsWith(decision.id)))

    run.cancel()

    expect(await until('a state', () => decision.states[0])).toBe('cancelled')
  })

  it.for([
    ['without an initiative', 'touch marker', {}],
    ['about a command that would have to be cut', `touch marker # ${'x'.repeat(5000)}`, undefined],
  ])('is not asked %s', async ([, command, task], { expect }) => {
    const { run, hasRun } = dispatch(runsEscalated(command), task)

    expect([(await run.ended()).outcome, run.decisions, hasRun()]).toEqual(['awaiting_review', [], false])
  })
})

it('honours an approval that is given during an outage, and raises it once', async () => {
  const { run, hasRun } = dispatch(runsEscalated('touch marker'))
  const decision = await run.decision()
  world.gateway.faults.down()
  await world.dsh.waitForLink('orgx-peer', 'retrying')

  decision.choose('Allow once')
  world.gateway.faults.up()

  await run.ended()
  expect([hasRun(), run.decisions.length]).toEqual([true, 1])
})

it('keeps an approval open while the key is replaced', async () => {
  const { dsh, gateway } = world
  const { run, hasRun } = dispatch(runsEscalated('touch marker'))
  const decision = await run.decision()
  // Just ahead of a poll, so that it meets the refusal before a heartbeat does.
  const route = `GET /api/client/live/attention/${decision.id}`
  const answer = gateway.routes.get(route)
  gateway.routes.set(route, (call, response) => {
    gateway.routes.set(route, answer)
    gateway.key += '-next'
    return answer(call, response)
  })
  await dsh.waitForLink('orgx-peer', 'failed')

  dsh.home.writeCredentials({ ORGX_API_KEY: gateway.key })
  decision.choose('Allow once')

  await run.ended()
  expect(hasRun()).toBe(true)
})

it.each([401, 403])('denies at once when a good key gets %i from the attention endpoints', async status => {
  await world.dsh.waitForLink('orgx-peer')
  onTestFinished(world.gateway.refuse({ status, route: 'POST /api/client/live/attention' }))

  const { run, hasRun } = dispatch(runsEscalated('touch marker'))

  expect([(await run.ended()).outcome, hasRun()]).toEqual(['awaiting_review', false])
})
