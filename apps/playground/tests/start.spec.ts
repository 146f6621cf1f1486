import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  BcnServer,
  NodeProcess,
  reportsToolResult,
  REPOSITORY_ROOT,
  runs,
  ScratchHome,
  ScriptedModel,
} from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'

/** As pnpm runs it: in the repository's root, with the user's directory in INIT_CWD. */
const start = (home, env, exits = false) =>
  new NodeProcess({
    args: [join(import.meta.dirname, '../src/start.ts')],
    cwd: REPOSITORY_ROOT,
    env: { ...home.env, DEEPSEEK_BASE_URL: 'http://127.0.0.1:1', INIT_CWD: home.workspace, ...env },
    exits,
  })

it('says what to set when no network is, and writes nothing', async () => {
  await using home = new ScratchHome('workhitch')
  await using worker = start(home, { BCN_ENDPOINT: ' ' }, true)

  expect(await worker.exited()).toMatchObject({ code: 1, stderr: expect.stringMatching(/BCN_ENDPOINT[^]*demo/) })
  expect(existsSync(home.profileDir)).toBe(false)
})

it('answers with a scripted model without a key, and with the provider as the same Bot once there is one', async () => {
  await using home = new ScratchHome('workhitch')
  await using server = await BcnServer.start()
  const patch = '# Mine.\n- { id: workhitch, config: { maxRunningRuns: 2 } }\n'
  mkdirSync(home.profileDir, { recursive: true })
  writeFileSync(home.patchPath, patch)

  await using scripted = start(home, server.env())
  await scripted.waitForLink('bcn')
  const first = await server.send('Hello')
  await first.ended()
  expect(first.reply).toContain('its model is scripted')
  expect(await scripted.stop()).toMatchObject({ code: 0, stderr: expect.stringContaining('the model is scripted') })

  await using provider = await ScriptedModel.start()
  const job = provider.script(runs('pwd'), reportsToolResult())
  await using real = start(home, { ...provider.env, BCN_ENDPOINT: server.url, DSH_HOME: '../dsh' })
  await real.waitForLink('bcn')
  const second = await server.send(job.prompt)
  await second.ended()
  expect(second.reply.trim()).toBe(home.workspace)
  expect(await real.stop('SIGINT')).toMatchObject({ code: 130, stderr: expect.not.stringContaining('scripted') })

  expect(server.bots).toHaveLength(1)
  expect(readFileSync(home.patchPath, 'utf8')).toBe(patch)
})
