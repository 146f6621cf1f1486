// Where Workhitch spares DSH some work, the outcome must be DSH's own.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { hold, says } from '@workhitch/dsh-testkit'
import * as fc from 'fast-check'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from './world.ts'

let world

beforeAll(async () => {
  world = await startWorld()
  return () => world[Symbol.asyncDispose]()
})

it("syncs the session's log once before a run's first model request, and twice before a local person's", async () => {
  const { alpha, model } = world
  const run = await alpha.submit('Hello')
  await alpha.ending(run)
  const syncsBeforeRequest = async send => {
    const gate = hold()
    const before = await alpha.call('flushCount')
    await send(model.script([gate, says('Done.')]).prompt)
    await gate.reached()
    return (await alpha.call('flushCount').finally(() => gate.release())) - before
  }

  expect(await syncsBeforeRequest(text => alpha.submit(text, { conversation: run.conversation }))).toBe(1)
  expect(await syncsBeforeRequest(text => alpha.call('typeLocally', run.sessionId, text))).toBe(2)
})

it("has a run's message in its session's log by the time that the model reads it", async () => {
  const { alpha, model } = world
  const gate = hold()
  const { conversation } = await alpha.submit(`${model.script(gate).prompt} The word is heron.`)
  await gate.reached()
  await world.restart('SIGKILL')

  const next = model.script(says('Heron.'))
  await alpha.answer(next.prompt, { conversation })

  expect((await next.request()).body).toContain('The word is heron.')
})

it('finds a stored session whatever its id, and in whichever project it lies', async () => {
  const { alpha, dsh, model } = world
  const cwd = join(dsh.workspace, 'elsewhere')
  mkdirSync(cwd)
  const sessionIds = ['plain', 'a/b: c', '..', 'héron']
  for (const sessionId of sessionIds) await alpha.answer(`Remember ${sessionId}!`, { sessionId, cwd })
  await world.restart()

  for (const sessionId of sessionIds) {
    const next = model.script(says('I do.'))
    expect(await alpha.answer(next.prompt, { sessionId })).toMatchObject({ text: 'I do.' })
    expect((await next.request()).body).toContain(`Remember ${sessionId}!`)
  }
})

it('tells a remote agent of a path, missing or not, what DSH tells anyone', async () => {
  const { alpha, dsh } = world
  const root = join(dsh.workspace, 'maze')
  mkdirSync(join(root, 'folder'), { recursive: true })
  for (const folder of [root, join(root, 'folder')]) {
    writeFileSync(join(folder, 'file'), 'text')
    const links = { link: join(root, 'folder'), dangling: join(root, 'gone'), loop: join(folder, 'loop') }
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name))
  }
  const segment = fc.constantFrom('folder', 'file', 'link', 'dangling', 'loop', 'gone', '..', '.', '', ' ')
  const paths = await fc.sample(fc.array(segment, { maxLength: 4 }), { seed: 1, numRuns: 400 })
  const given = paths.flatMap(segments => [[root, ...segments].join('/'), ['maze', ...segments].join('/')])
  const run = await alpha.submit('Hello')
  await alpha.ending(run)

  const usual = await alpha.call('lookUp', given)

  expect(await alpha.call('lookUp', given, run.sessionId)).toEqual(usual)
  expect(new Set(usual.map(found => found.type ?? (found.error ? 'error' : 'missing'))).size).toBe(4)
})
