// A plugin inside DSH that tells the test when a revision of the profile patch is in force.
// It speaks over the IPC channel, so that stdout and stderr hold only what a user would see.

interface ProbeContext {
  get(service: 'loader'): { await(): Promise<void> }
}

// A test run that was itself killed must leave no DSH behind.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'))
process.channel?.unref()

export const name = 'testkit-probe'

export function apply(ctx: ProbeContext, config: { revision: number }): void {
  const report = (): void => void process.send?.(config.revision)
  // A row that fails is DSH's to report.
  ctx
    .get('loader')
    .await()
    .then(report, () => {})
}
