const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Takes over the signals for good: a launcher passes Ctrl-C on a second time, which must not cut the clean-up short. */
export function interruption(): Promise<NodeJS.Signals> {
  return new Promise(resolve => {
    for (const signal of SIGNALS) process.on(signal, resolve)
  })
}
