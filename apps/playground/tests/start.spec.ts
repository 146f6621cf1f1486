import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { BcnServer, reportsToolResult, runs, ScratchHome, ScriptedModel } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { start } from './support.ts'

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
