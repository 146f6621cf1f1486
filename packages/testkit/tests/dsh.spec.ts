import { existsSync } from 'node:fs'
import { Dsh, fails, reportsToolResult, runs, says, thinks, until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'

const reporter = `
  import { credentialRef } from '@deepseek-ai/dsh-credentials'
  export const inject = ['credentials']
  export async function apply(ctx, config) {
    if (config?.crash) setTimeout(() => Promise.reject(new Error('planted failure')))
    const stored = await ctx.credentials.resolve(credentialRef('SEEDED'))
    console.error('reporter:', config?.word, stored?.value, process.env.VITEST)
  }`

it('runs a scripted turn with a real shell command', async () => {
  await using dsh = await Dsh.create({ profile: 'headless' })
  const script = dsh.model.script([thinks('Hm.'), says('Look', 'ing.'), runs('echo $((6 * 7))')], reportsToolResult())
  const refused = dsh.model.script(fails(400, 'planted refusal'))

  const [answer, failure] = await Promise.all([
    dsh.run(['--profile', 'headless', script.prompt]),
    dsh.run(['--profile', 'headless', refused.prompt]),
  ])

  expect(answer).toMatchObject({ code: 0, stdout: expect.stringContaining('42') })
  expect(script.requests.map(request => request.step)).toEqual([0, 1])
  expect(script.requests[0].tools).toContain('bash')
  expect(failure.stderr).toContain('planted refusal')
})

it('applies edits to a running DSH, and fails waits and disposal once it has crashed', async () => {
  const dsh = await Dsh.start({ profile: 'web', plugins: { reporter }, credentials: { SEEDED: 'seed' } })
  await dsh.waitForLine('reporter: undefined seed undefined')
  for (const word of ['one', 'two', 'three']) await dsh.setRows([{ id: 'reporter', config: { word } }])
  await dsh.waitForLine('reporter: three')

  const crashed = dsh.setRows([{ id: 'reporter', config: { crash: true } }]).then(() => until('nothing', () => false))

  await expect(crashed).rejects.toThrow(/ended unasked \(exit code 1\) while waiting for [^]*planted failure/)
  await expect(dsh[Symbol.asyncDispose]()).rejects.toThrow('ended unasked')
  expect(existsSync(dsh.home.root)).toBe(false)
})
