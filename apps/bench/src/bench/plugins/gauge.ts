// Inside DSH: on SIGUSR2 it waits until DSH is idle, collects the garbage, and reports what is left over IPC.
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'

/** Long enough for the last agents to be released, and their logs written. */
const QUIET_MS = 1500
const IDLE_SHARE = 0.05

export interface Reading {
  heapBytes: number
  liveAgents: number
}

export const name = 'gauge'
export const inject = ['agents']

export function apply(ctx: Context): void {
  process.on('SIGUSR2', () => void read(ctx).then(reading => process.send?.(reading)))
}

async function read(ctx: Context): Promise<Reading> {
  // Under `web`, DSH is still writing its caches long after a burst.
  while ((await busyShare()) > IDLE_SHARE);
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc') as () => void
  collect()
  // Once more, for what finalizers have let go of meanwhile.
  await nextTick()
  collect()
  return { heapBytes: process.memoryUsage().heapUsed, liveAgents: ctx.agents.list().length }
}

async function busyShare(): Promise<number> {
  const before = performance.eventLoopUtilization()
  await sleep(QUIET_MS)
  return performance.eventLoopUtilization(before).utilization
}
