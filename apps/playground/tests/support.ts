import { readdirSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { NodeProcess, REPOSITORY_ROOT } from '@workhitch/dsh-testkit'

/** As pnpm runs it: in the repository's root, with the user's directory in INIT_CWD. */
export const start = (home, env) =>
  new NodeProcess({
    args: [join(import.meta.dirname, '../src/start.ts')],
    cwd: REPOSITORY_ROOT,
    env: { ...home.env, DEEPSEEK_BASE_URL: 'http://127.0.0.1:1', INIT_CWD: home.workspace, ...env },
  })

/** The files in the program's temp folder, and the processes that work there. */
export function leftovers(home) {
  const { TMPDIR } = home.env
  return [...readdirSync(TMPDIR), ...readdirSync('/proc').filter(pid => directoryOf(pid).startsWith(TMPDIR))]
}

function directoryOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`)
  } catch {
    return ''
  }
}
