// Ten times each default input limit, against a worker whose heap is too small to keep any of them for long.
import { Readable } from 'node:stream'
import { BcnServer, Dsh, newBcnSession, says, hold } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'

const MIB = 1024 * 1024

let server: BcnServer
let dsh: Dsh

beforeAll(async () => {
  const resources = new AsyncDisposableStack()
  server = resources.use(await BcnServer.start())
  const env = { ...server.env(), NODE_OPTIONS: '--max-old-space-size=192' }
  dsh = resources.use(await Dsh.start({ packages: ['bundle'], env }))
  await dsh.waitForLink('bcn')
  return () => resources.disposeAsync()
})

async function expectAnAnswer() {
  const run = await server.send(dsh.model.script(says('Still here.')).prompt)
  expect((await run.ended()).text).toBe('Still here.')
}

it('refuses messages of 20 MiB', async () => {
  for (let round = 0; round < 10; round++) {
    const run = await server.send('x'.repeat(20 * MIB), { context: { message: '' } })
    expect(await run.ended()).toMatchObject({ state: 'error', text: expect.stringMatching(/maxFrameBytes/) })
  }
  await expectAnAnswer()
})

it('hangs up on an attachment of 250 MiB', async () => {
  let sentMib = 0
  function* body() {
    for (; sentMib < 250; sentMib++) yield Buffer.alloc(MIB)
  }
  server.routes.set('GET /huge', (_call, response) => void Readable.from(body(), { highWaterMark: 1 }).pipe(response))
  const attachments = [{ attachment_id: 'a', type: 'file', file_name: 'huge.bin', url: `${server.url}/huge` }]
  const job = dsh.model.script(says('Too large.'))

  await (await server.send(job.prompt, { params: { attachments } })).ended()

  expect(job.requests[0].prompt).toContain('maxAttachmentBytes')
  expect(sentMib).toBeLessThan(250)
})

it('refuses all but 1,000 of 10,000 messages that queue up, and ends each of those', async () => {
  const session = newBcnSession()
  const gate = hold()
  await server.send(dsh.model.script(gate).prompt, { session })
  await gate.reached()

  const flood = []
  while (flood.length < 10_000) {
    flood.push(...(await Promise.all(Array.from({ length: 500 }, () => server.send('x'.repeat(2000), { session })))))
  }
  await flood.at(-1).ended()

  expect(flood.map(run => run.ending?.payload.errorCode)).toEqual(
    flood.map((_, index) => (index < 1000 ? undefined : 'QUEUE_FULL')),
  )
})
