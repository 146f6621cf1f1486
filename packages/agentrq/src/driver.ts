// Joins one workspace to the core: pushes come down as cues, and the outbox goes up as replies and statuses.
import type { Context } from '@deepseek-ai/cordis'
import type { NetworkDriver } from '@workhitch/dsh-core'
import { McpError } from '@workhitch/dsh-mcp-bridge'
import { Asking } from './asking.ts'
import { autopullTool } from './autopull.ts'
import { Briefing } from './briefing.ts'
import type { Row } from './config.ts'
import { Connection } from './connection.ts'
import { Intake } from './intake.ts'
import { modelCalls } from './model-calls.ts'
import { Outbox } from './outbox.ts'
import type { AgentRqNetwork, Outgoing, RunData } from './outgoing.ts'
import { parsePush } from './pushes.ts'
import { Records } from './records.ts'
import { openServer } from './server.ts'
import { Sessions } from './sessions.ts'
import { resolveSettings } from './settings.ts'
import { Threads } from './threads.ts'

export async function startDriver(
  ctx: Context,
  row: Row,
  network: AgentRqNetwork,
): Promise<NetworkDriver<RunData, Outgoing>> {
  const settings = await resolveSettings(ctx, row)
  const server = openServer(ctx, row, settings, (name, args, signal) => callForModel(name, args, signal))
  const { client, workspace } = server
  const records = new Records(network.cursors)
  const sessions = new Sessions(ctx, network)
  const briefing = new Briefing(network, workspace, sessions)
  const parts = { network, client, workspace, records, sessions, briefing }
  const asking = new Asking(ctx, row.id, parts)
  const threads = new Threads({ ...parts, isPartOfQuestion: (id, message) => asking.isPartOfQuestion(id, message) })
  const outbox = new Outbox({ ...parts, threads })
  const callForModel = modelCalls({
    ...parts,
    threads,
    outbox,
    isReady: () => connection.isReady,
    redact: value => ctx.workhitch.redact(value),
  })
  const intake: Intake = new Intake({
    ...parts,
    threads,
    isEnabled: settings.deliverPushes,
    maxRunningRuns: row.maxRunningRuns,
    isConnected: () => connection.isOpen,
    onTrouble: error => connection.report(error),
  })

  const connection = new Connection(client, settings, {
    onStatus(status) {
      network.setStatus(status)
      asking.channel.setReady(status.state === 'ready')
    },
    onOpen: () => intake.onNewStream({ pulls: settings.catchUpOnStart }),
    onPing: () => intake.onPing(),
    onNotification(method, params) {
      if (method === 'notifications/claude/channel/permission') return asking.onVerdict(params)
      const push = method === 'notifications/claude/channel' ? parsePush(params) : undefined
      if (push) intake.onPush(push)
    },
  })
  const state = (): { configured: boolean; connected: boolean } => ({
    configured: settings.deliverPushes,
    connected: connection.isReady,
  })
  const removeTool = ctx.tools.register(autopullTool(row.autopullTool, intake, state))

  return {
    onResumed: () => intake.pull(),
    async deliver(delivery) {
      try {
        const refusal = await outbox.deliver(delivery)
        if (delivery.kind === 'ending' || delivery.message.action === 'updateStatus') intake.pull()
        return refusal
      } catch (error) {
        if (error instanceof McpError) connection.report(error)
        throw error
      }
    },
    async stop() {
      removeTool()
      await Promise.all([connection.stop(), asking.channel.detach(), server.close()])
      await threads.settled()
    },
  }
}
