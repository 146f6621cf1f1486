// Joins one Bot's connection to the core: requests go down, progress and endings go up.
import type { Context, Fiber } from '@deepseek-ai/cordis'
import type { BcnConsumer, BcnTransport } from '@workhitch/dsh-bcn-transport'
import type { NetworkDriver } from '@workhitch/dsh-core'
import { type AttachedDisplay, attachDisplay } from '@workhitch/dsh-kit'
import { Attachments } from './attachments.ts'
import { abort, type Inbox, inject, send, untilAcknowledged } from './chat.ts'
import { ChatAbort, ChatHistory, ChatMessage, InteractionResolve } from './downlinks.ts'
import { sendEnding } from './endings.ts'
import { history } from './history.ts'
import { displayOf, resolve } from './interactions.ts'
import { withParams } from './replies.ts'
import { openRoutings } from './routing.ts'
import type { BcnNetwork, RunData } from './run-data.ts'
import { declareTools } from './tools/declare.ts'
import { Uplink } from './uplink.ts'

export async function startDriver(
  ctx: Context,
  rowId: string,
  transport: BcnTransport,
  network: BcnNetwork,
): Promise<NetworkDriver<RunData>> {
  const uplink = new Uplink()
  const routings = openRoutings(network)
  const attachments = new Attachments(network, (...request) => handle.download(...request))
  const inbox: Inbox = { rowId, network, attachments, pendingAcks: new Map() }
  let channel: AttachedDisplay<RunData> | undefined
  let tools: (Fiber & PromiseLike<Fiber>) | undefined

  const onRequest: BcnConsumer['onRequest'] = ({ id, method, params }) => {
    switch (method) {
      case 'chat.send':
        return withParams(ChatMessage, params, chat => send(inbox, id, chat))
      case 'chat.inject':
        return withParams(ChatMessage, params, chat => inject(inbox, id, chat))
      case 'chat.abort':
        return withParams(ChatAbort, params, request => abort(inbox, request))
      case 'chat.history':
        return withParams(ChatHistory, params, request => history(ctx, rowId, request))
      case 'interaction.resolve':
        return withParams(InteractionResolve, params, request => resolve(channel, request))
      default:
        return undefined
    }
  }

  const handle = transport.open({
    onRequest,
    onStatus: status => network.setStatus(status),
    onSecret: secret => network.addSecret(secret),
    onConnection(connection) {
      uplink.connection = connection
      channel?.setReady(connection !== undefined)
    },
    load: () => network.openRuns().length,
  })
  const stop = async (): Promise<void> => {
    await Promise.all([tools?.dispose(), channel?.detach(), attachments.stop(), handle.close()])
  }

  try {
    attachments.resume()
    tools = ctx.inject(['workhitchTaskTools'], scope => declareTools(scope, rowId, uplink, routings))
    channel = attachDisplay(ctx, displayOf(rowId, uplink))
  } catch (error) {
    // The row may have begun to unload meanwhile. A Bot that was left open could never be opened again.
    await stop()
    throw error
  }

  return {
    async prepare(run) {
      // A run that was queued before the row loaded must not begin without its tools.
      await Promise.all([tools, channel.attached()])
      return attachments.describe(run)
    },
    onRunEvent(run, event) {
      uplink.report(run, event)
      if (event.type === 'ended') attachments.forget(run)
    },
    async deliver(delivery) {
      if (delivery.kind !== 'ending') return undefined
      const { run, ending, inDoubt } = delivery
      await untilAcknowledged(inbox, run.id)
      await uplink.progressOf(run).written()
      const routing = routings.get(run.id)
      const outcome = await sendEnding(uplink, run, ending, inDoubt, routing)
      if (routing && !outcome) routings.delete(run.id)
      return outcome
    },
    stop,
  }
}
