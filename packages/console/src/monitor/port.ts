// The opt-in port of /healthz and /metrics. It is kept like a link: a taken port is shown and tried again.
import type { Context } from '@deepseek-ai/cordis'
import { isOneShot, launchVariable } from '@workhitch/dsh-host'
import { keepConnected, LinkError } from '@workhitch/dsh-link'
import type { Config } from '../config.ts'

const LINK = 'metrics'
const MAX_PORT = 65_535
const REMEDY = `Set metricsPort, or WORKHITCH_METRICS_PORT, to a free port up to ${MAX_PORT}`

export function openMonitorPort(ctx: Context, config: Config): void {
  const typed = String(config.metricsPort ?? '').trim() || launchVariable(ctx, 'WORKHITCH_METRICS_PORT')
  if (typed === undefined || isOneShot(ctx)) return
  const { workhitch } = ctx

  ctx.effect(() => {
    const link = keepConnected({
      remedy: REMEDY,
      onStatus: status => workhitch.reportLink(LINK, status),
      async connect(attempt) {
        if (!/^\d+$/.test(typed) || Number(typed) > MAX_PORT) {
          throw new LinkError(`"${typed}" is not a port`, { fatal: true })
        }
        const { serveMonitor } = await import('./server.ts')
        await serveMonitor(ctx, Number(typed), attempt)
      },
    })
    return async () => {
      await link.stop()
      workhitch.reportLink(LINK, { state: 'off' })
    }
  })
}
