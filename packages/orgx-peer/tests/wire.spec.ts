import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { receive } from '../src/dispatch.ts'

const SEEDED = { seed: 20270102, numRuns: 300 }

it('makes one run, or one refusal, of any dispatch that names its run', async () => {
  const field = good => fc.oneof(fc.constant(good), fc.jsonValue())
  const task = fc.record(
    {
      title: field('Fix it'),
      driver: field('deepseek_harness'),
      repo_path: field('.'),
      skill_ids: field(['a']),
      initiative_id: field('i'),
    },
    { requiredKeys: [] },
  )
  const frames = fc.record(
    { task: fc.oneof(task, fc.jsonValue()), idempotency_key: field('k'), timeout_seconds: field(9) },
    { requiredKeys: [] },
  )
  const property = fc.property(frames, frame => {
    const requests = []
    const network = { sessionOf() {}, submit: request => requests.push(request) }

    receive(network, import.meta.dirname, JSON.stringify({ ...frame, kind: 'task.dispatch', run_id: 'run-7' }))

    expect(requests).toMatchObject([{ id: 'run-7', conversation: expect.any(String) }])
    expect(requests[0].refusal ? import.meta.dirname : requests[0].cwd).toBe(import.meta.dirname)
  })
  await fc.assert(property, SEEDED)
})
