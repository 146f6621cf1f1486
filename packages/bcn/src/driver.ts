// Joins one Bot's connection to the core: requests go down, progress and endings go up.
import type { BcnConnection, BcnConsumer, BcnTransport } from '@workhitch/dsh-bcn-transport'
import type { NetworkDriver } from '@workhitch/dsh-core'
import { abort, inject, send } from './chat.ts'
import { ChatAbort, ChatMessage } from './downlinks.ts'
import { sendEnding } from './endings.ts'
import { Progress } from './progress.ts'
import { withParams } from './replies.ts'
import type { BcnNetwork, RunData } from './run-data.ts'

export function startDriver(rowId: string, transport: BcnTransport, network: BcnNetwork): NetworkDriver<RunData> {
  let connection: BcnConnection | undefined
  /** By run id, from a run's start until its progress is written. */
  const progress = new Map<string, Progress>()

  const onRequest: BcnConsumer['onRequest'] = ({ id, method, params }) => {
    switch (method) {
      case 'chat.send':
        return withParams(ChatMessage, params, chat => send(network, rowId, id, chat))
      case 'chat.inject':
        return withParams(ChatMessage, params, chat => inject(network, id, chat))
      case 'chat.abort':
        return withParams(ChatAbort, params, request => abort(network, request))
      default:
        return undefined
    }
  }

  const handle = transport.open({
    onRequest,
    onStatus: status => network.setStatus(status),
    onSecret: secret => network.addSecret(secret),
    onConnection: current => void (connection = current),
    load: () => network.openRuns().length,
  })

  return {
    onRunEvent(run, event) {
      if (event.type === 'started') return
      const stream = progress.get(run.id) ?? new Progress(run, () => connection)
      progress.set(run.id, stream)
      if (event.type !== 'ended') return stream.push(event)
      if (event.ending.state === 'cancelled') stream.discard()
      void stream.written().then(() => progress.delete(run.id))
    },
    async deliver(delivery) {
      if (delivery.kind !== 'ending') return
      await progress.get(delivery.run.id)?.written()
      if (!connection) throw new Error('the connection is closed')
      return sendEnding(connection, delivery.run, delivery.ending, delivery.inDoubt)
    },
    stop: () => handle.close(),
  }
}
