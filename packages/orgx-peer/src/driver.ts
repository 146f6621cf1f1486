// Joins the gateway to the core: dispatches go down; steps, receipts and questions go up.
import type { Context } from '@deepseek-ai/cordis'
import type { NetworkDriver } from '@workhitch/dsh-core'
import { exportsTelemetry, onCredentialChange, readCredential } from '@workhitch/dsh-host'
import { type AttachedDisplay, attachDisplay } from '@workhitch/dsh-kit'
import { openEgress } from '@workhitch/dsh-kit/net'
import type { LinkStatus } from '@workhitch/dsh-link'
import { attentionDisplay } from './attention.ts'
import type { Config } from './config.ts'
import { Connection } from './connection.ts'
import { receive } from './dispatch.ts'
import { Evidence } from './evidence.ts'
import { Gateway } from './gateway.ts'
import { API_KEY } from './identity.ts'
import { Reports } from './reports.ts'
import type { OrgxNetwork, RunData } from './run-data.ts'
import { resolveSettings, type Settings } from './settings.ts'
import { directoryWithin, OUTSIDE_ROOT } from './workspace.ts'

/** How many heartbeat intervals a receipt waits for the socket that carries its text. */
const SOCKET_PATIENCE = 2
const TELEMETRY_NOTE = {
  cause: "this profile exports DSH telemetry, which includes OrgX's runs",
  remedy: 'To stop that, set DSH_TELEMETRY_DISABLED=1 or start the peer with orgx-deepseek-harness-peer',
}

export function startDriver(ctx: Context, id: string, given: Config, network: OrgxNetwork): NetworkDriver<RunData> {
  const settings = resolveSettings(ctx, id, given)
  const { workspaceRoot, presenceIntervalMs } = settings
  // Remembered, because the last heartbeat goes out when DSH has already unloaded its credentials.
  let key: string | undefined
  const gateway = gatewayOf(ctx, settings, async () => {
    key ??= await readCredential(ctx, API_KEY)
    if (key) network.addSecret(key)
    return key
  })
  const channel: AttachedDisplay<RunData> = attachDisplay(
    ctx,
    attentionDisplay(
      id,
      gateway,
      (request, answer) => channel.answer(request.id, answer).status !== 'invalid',
      signal => connection.proveKey(signal),
    ),
  )

  // Runs from before a restart wait for the first socket, by when MCP has had its chance to bring the tools.
  network.setPaused(true)
  const connection: Connection = new Connection(gateway, settings, new Evidence(ctx, settings), {
    onStatus(status, isReachable) {
      network.setStatus(withTelemetryNote(ctx, status), { delivers: isReachable })
      channel.setReady(isReachable)
    },
    onSocket(socket) {
      reports.onSocket(socket)
      network.setPaused(false)
    },
    onText(text) {
      const refusal = receive(network, workspaceRoot, text)
      if (refusal) connection.socket?.send(JSON.stringify(refusal))
    },
    load: () => ({ takesWork: network.takesWork(), openRuns: network.openRuns().length }),
  })
  const reports = new Reports(network, gateway, connection, SOCKET_PATIENCE * presenceIntervalMs)

  const listeners = [
    ctx.on('orgx-mcp/status', () => connection.evidenceChanged()),
    onCredentialChange(ctx, name => {
      if (name !== API_KEY) return connection.evidenceChanged()
      key = undefined
      connection.keyChanged()
    }),
  ]

  return {
    async prepare({ data: { directory = '' } }) {
      // `task.started` is the acknowledgement.
      await network.synced()
      // While the run was queued, an earlier one may have put a link in its directory's place.
      if (directoryWithin(workspaceRoot, directory) !== directory) throw new Error(OUTSIDE_ROOT)
    },
    onResumed: () => connection.evidenceChanged(),
    onRunEvent(run, event) {
      reports.onRunEvent(run, event)
      // Nothing follows in this session, so its agent and its jobs go.
      if (event.type === 'ended') network.release(run.conversation)
    },
    async deliver(delivery, signal) {
      if (delivery.kind === 'ending') return reports.deliver(delivery.run, delivery.ending, signal)
    },
    async stop() {
      for (const remove of listeners) remove()
      await Promise.all([connection.stop(), channel.detach()])
    },
  }
}

export function gatewayOf(
  ctx: Context,
  { baseUrl, allowedRanges }: Settings,
  readKey: () => Promise<string | undefined>,
): Gateway {
  const egress = openEgress(ctx, baseUrl, allowedRanges)
  return new Gateway(baseUrl, egress, readKey)
}

function withTelemetryNote(ctx: Context, status: LinkStatus): LinkStatus {
  if (status.state !== 'ready' || !exportsTelemetry(ctx)) return status
  const both = (part: 'cause' | 'remedy'): string => [status[part], TELEMETRY_NOTE[part]].filter(Boolean).join('; ')
  return { state: 'ready', cause: both('cause'), remedy: both('remedy') }
}
