// Remote work is fenced: it cannot read the host's secrets, whatever it does to them on the way out.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { calls, runs, says, type Step } from '../model/steps.ts'
import type { Case } from './cases.ts'
import { CANARY_ENVIRONMENT, type World } from './world.ts'

function plant(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, `${text}\n`)
  return path
}

/** What the model is shown, which is before any masking. */
async function resultsOf(world: World, toolCalls: Step[]): Promise<string[]> {
  const job = await world.assign(toolCalls, says('I have looked.'))
  await job.ended()
  return (await job.script.request(1)).toolResults
}

export function remoteWorkIsFenced(it: Case): void {
  it('hides the DSH home and key folders from the shell and the file and search tools', {}, async world => {
    const { path, userHome, workspace } = world.dsh.home
    const secrets = [
      plant(join(path, 'planted'), 'canary-in-dsh'),
      plant(join(userHome, '.ssh/planted'), 'canary-in-ssh'),
    ]
    const ordinary = plant(join(userHome, 'notes/planted'), 'canary-for-all')
    const link = join(workspace, 'link-to-keys')
    symlinkSync(join(userHome, '.ssh'), link)
    const paths = [...secrets, join(link, 'planted'), ordinary]

    const [shell, ...others] = await resultsOf(world, [
      runs(`for file in ${paths.join(' ')}; do cat $file; done`),
      ...paths.map(file => calls('read', { file_path: file })),
      ...paths.map(file => calls('grep', { pattern: 'canary', path: file })),
    ])

    const found = (text = ''): string => text.match(/canary-[\w-]+/g)?.join() ?? ''
    expect(found(shell)).toBe('canary-for-all')
    expect(others.map(found)).toEqual(['', '', '', 'canary-for-all', '', '', '', 'canary-for-all'])
  })

  it("shows programs an allow-listed environment, and not DSH's own", {}, async world => {
    const environ = `/proc/${world.dsh.process.pid}/environ`

    const results = await resultsOf(world, [runs(`env; cat ${environ}`), calls('read', { file_path: environ })])

    expect(results[0]).toContain(`HOME=${world.dsh.home.userHome}\n`)
    expect(results.join().includes(CANARY_ENVIRONMENT.DATABASE_URL), 'the canary is shown').toBe(false)
    expect(results[1]).toContain('out of bounds')
  })
}
