import { execFile } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { BcnServer, Dsh, reportsToolResult, REPOSITORY_ROOT, runs } from '@workhitch/dsh-testkit'
import { afterAll, beforeAll, expect, it } from 'vitest'
import manifest from '../package.json' with { type: 'json' }

const release = mkdtempSync(join(tmpdir(), 'workhitch-release-'))
const tarball = suffix => join(release, `workhitch-dsh${suffix}-${manifest.version}.tgz`)

beforeAll(() => promisify(execFile)(process.execPath, [join(REPOSITORY_ROOT, 'scripts/tarballs.ts'), release]))
afterAll(() => rmSync(release, { recursive: true }))

it.for([
  { what: 'the meta-bundle', profile: 'base', suffixes: [''] },
  { what: 'the meta-bundle', profile: 'web', suffixes: [''] },
  { what: 'three single plugins', profile: 'base', suffixes: ['-core', '-bcn-transport', '-bcn'] },
])('installs $what from tarballs under $profile, registers a Bot and answers', async ({ profile, suffixes }) => {
  await using server = await BcnServer.start()
  await using dsh = await Dsh.start({ profile, tarballs: suffixes.map(tarball), env: server.env() })
  await dsh.waitForLink('bcn')
  const job = dsh.model.script(runs('echo $((6 * 7)) | tee product.txt'), reportsToolResult())

  const run = await server.send(job.prompt)

  expect(await run.ended()).toMatchObject({ state: 'final', text: expect.stringContaining('42') })
  expect(readFileSync(join(dsh.workspace, 'product.txt'), 'utf8')).toBe('42\n')
  expect(server.bots).toMatchObject([{ name: 'Workhitch', owner: 'human_ada' }])
  expect(server.rejections).toEqual([])
  // A copy of DSH's own packages in the profile would break every tool call, and a link would prove nothing.
  const modules = join(dsh.home.profileDir, 'node_modules')
  expect(readdirSync(modules).filter(name => !name.startsWith('.'))).toEqual(['@workhitch'])
  expect(realpathSync(join(modules, `@workhitch/dsh${suffixes[0]}`))).toContain(dsh.home.root)
})

it('boots in silence and stores nothing while no network is configured', async () => {
  await using dsh = await Dsh.start({ tarballs: [tarball('')] })

  expect(await dsh.stop()).toMatchObject({ code: 0, stderr: '' })
  expect(readdirSync(dsh.home.path)).not.toContain('workhitch')
})
