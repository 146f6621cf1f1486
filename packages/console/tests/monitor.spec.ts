import { once } from 'node:events'
import { get } from 'node:http'
import { createServer } from 'node:net'
import { fails, hold, says } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from '../../core/tests/world.ts'

const THEIRS = 'their-own-words'

let world, alpha, origin

async function servedOrigin() {
  return /http:\/\/127\.0\.0\.1:\d+/.exec(await world.dsh.waitForLink('metrics'))[0]
}

beforeAll(async () => {
  world = await startWorld({ packages: ['core', 'console'], env: { WORKHITCH_METRICS_PORT: ' 0\r' } })
  ;({ alpha } = world)
  origin = await servedOrigin()
  return () => world[Symbol.asyncDispose]()
})

const read = async path => (await fetch(origin + path)).text()
const setPort = metricsPort => world.configure({ rows: [{ id: 'workhitch-console', config: { metricsPort } }] })

it("counts runs and tokens, and tells nothing of others' text", async () => {
  const named = { title: THEIRS, conversation: THEIRS }
  await alpha.answer(world.model.script(says(THEIRS)).prompt, { ...named, id: THEIRS })
  await alpha.answer(world.model.script(fails(400, THEIRS)).prompt, named)
  const gate = hold()
  const run = await alpha.submit(world.model.script([gate, says('Done.')]).prompt, named)
  await gate.reached()

  const response = await fetch(`${origin}/metrics?from=test`)

  const text = await response.text()
  expect(response.headers.get('content-type')).toContain('version=0.0.4')
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'workhitch_healthy 1',
      'workhitch_link_state{network="alpha",state="ready"} 1',
      'workhitch_link_state{network="alpha",state="failed"} 0',
      'workhitch_open_runs{network="alpha",state="running"} 1',
      'workhitch_runs_total{network="alpha",state="completed"} 1',
      'workhitch_runs_total{network="alpha",state="failed"} 1',
      'workhitch_runs_total{network="alpha",state="interrupted"} 0',
      'workhitch_tokens_total{network="alpha",direction="output"} 5',
      'workhitch_tokens_today{network="alpha"} 15',
      'workhitch_run_duration_seconds_count{network="alpha"} 2',
    ]),
  )
  expect(text).not.toContain(THEIRS)
  expect(text).not.toContain('workhitch_paused{network="metrics"}')
  gate.release()
  await alpha.ending(run)
})

it('is unhealthy while a link is in trouble, and does not say why', async () => {
  await alpha.call('setStatus', { state: 'retrying', cause: THEIRS, remedy: THEIRS })
  const response = await fetch(`${origin}/healthz`)
  expect([response.status, await response.json()]).toEqual([
    503,
    { isHealthy: false, state: 'working', links: { alpha: 'retrying', metrics: 'ready' } },
  ])
  expect(await read('/metrics')).not.toContain(THEIRS)

  await alpha.call('setStatus', { state: 'ready' })
  expect((await fetch(`${origin}/healthz`)).status).toBe(200)
})

it.for([
  ['/healthz', { method: 'HEAD' }, 200],
  ['/healthz', { headers: { host: 'LOCALHOST:9464' } }, 200],
  ['/metrics', { headers: { host: 'localhost.example' } }, 403],
  ['/metrics', { headers: { origin: 'http://other.example' } }, 403],
  ['/metrics', { method: 'POST' }, 405],
  ['/workhitch/call', {}, 404],
  ['//', {}, 404],
])('answers %s %j with %i', async ([path, options, status]) => {
  const [response] = await once(get(origin, { path, ...options }), 'response')

  expect(response.resume().statusCode).toBe(status)
})

it.for(['none', 70_000, -1, 1.5])('closes its port and shows that %j is none, while work goes on', async port => {
  await setPort(port)

  await world.dsh.waitForLine(`metrics is failed: "${port}" is not a port. Set metricsPort`)
  await expect(read('/healthz')).rejects.toThrow('fetch failed')
  expect((await alpha.answer('Still there?')).state).toBe('completed')
})

it('takes a busy port once it is free', async () => {
  const squatter = createServer()
  await once(squatter.listen(0, '127.0.0.1'), 'listening')
  const { port } = squatter.address()
  await setPort(port)
  expect(await world.dsh.waitForLink('metrics', 'retrying')).toContain('EADDRINUSE')

  squatter.close()

  origin = await servedOrigin()
  expect(origin).toBe(`http://127.0.0.1:${port}`)
  expect(await read('/metrics')).toContain('workhitch_healthy 1')
})
