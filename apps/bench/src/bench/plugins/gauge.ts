// Inside DSH: on SIGUSR2 it collects the garbage, and reports what is left over the IPC channel.
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'

export interface Reading {
  heapBytes: number
  liveAgents: number
}

export const name = 'gauge'
export const inject = ['agents']

export function apply(ctx: Context): void {
  process.on('SIGUSR2', () => {
    setFlagsFromString('--expose-gc')
    const collect = runInNewContext('gc') as () => void
    collect()
    // Once more, for what finalizers have let go of meanwhile.
    setImmediate(() => {
      collect()
      const reading: Reading = { heapBytes: process.memoryUsage().heapUsed, liveAgents: ctx.agents.list().length }
      process.send?.(reading)
    })
  })
}
