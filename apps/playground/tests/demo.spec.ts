import { join } from 'node:path'
import { NodeProcess, ScratchHome, until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { leftovers } from './support.ts'

const DEMO = join(import.meta.dirname, '../src/demo.ts')

it('prints the exchange, says that the model is scripted, and exits 0', async () => {
  await using home = new ScratchHome()
  await using demo = new NodeProcess({ args: [DEMO], cwd: home.workspace, env: home.env, exits: true })

  const { code, stdout, stderr } = await demo.exited()

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  expect(stdout).toMatch(/model is scripted[^]*echo \$\(\(6 \* 7\)\)[^]*agent {2}The shell says 42\./)
})

it('exits 1 when the agent cannot run its command', async () => {
  await using home = new ScratchHome()
  const env = { ...home.env, PATH: home.workspace }
  await using demo = new NodeProcess({ args: [DEMO], cwd: home.workspace, env, exits: true })

  expect(await demo.exited()).toMatchObject({ code: 1, stdout: expect.stringContaining('Not answered: Avernet BCN') })
})

it('removes its scratch home and its DSH on Ctrl-C', async () => {
  await using home = new ScratchHome()
  await using demo = new NodeProcess({ args: [DEMO], cwd: home.workspace, env: home.env })
  await until('a home and a process', () => leftovers(home).length > 1)

  expect(await demo.stop('SIGINT')).toMatchObject({ code: 130, stderr: '' })
  expect(leftovers(home)).toEqual([])
})
