// What an operator waits for, with a large journal against a small one. These figures have no target.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { Dsh } from '@workhitch/dsh-testkit'
import type { Figures } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate, elapsedMs } from '../statistics.ts'

const TIMEOUT_MS = 60_000

type Ask = (dsh: Dsh) => Promise<unknown>

const ASKS: Record<'base' | 'web', Record<string, Ask>> = {
  base: {
    '`workhitch status`': command('status'),
    '`workhitch runs`': command('runs'),
    // No run has failed, so this reads them all.
    '`workhitch runs --state failed`': command('runs', '--state', 'failed'),
  },
  web: { "The panel's data": readPanel },
}

export async function* operating(profile: keyof typeof ASKS, [old, young]: [Dsh, Dsh], size: Size): Figures {
  for (const [name, ask] of Object.entries(ASKS[profile])) {
    const timeOf = (dsh: Dsh) => () => elapsedMs(() => ask(dsh))
    const [samples, baseline] = await alternate(size.slow, timeOf(old), timeOf(young))
    const measure = `${name} with ${size.pastRuns.toLocaleString('en')} runs, against a new journal`
    yield { measure, unit: 'ms', samples, baseline }
  }
}

function command(...args: string[]): Ask {
  return ({ home }) => {
    const entry = join(home.profileDir, 'node_modules/@workhitch/dsh/dist/workhitch.js')
    return promisify(execFile)(process.execPath, [entry, ...args], { env: home.env, timeout: TIMEOUT_MS })
  }
}

async function readPanel(dsh: Dsh): Promise<void> {
  const origin = /http:\/\/[\d.]+:\d+/.exec(dsh.process.stdout)?.[0]
  const call = { type: 'client-request', rpcId: 'bench', method: 'call', payload: { action: 'read' } }
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(call) }
  const response = await fetch(`${origin}/workhitch/call`, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) })
  const reply = await response.text()
  if (!reply.includes('recentRuns')) throw new Error(`The panel got no data, but: ${reply}`)
}
