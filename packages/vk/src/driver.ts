// Joins one community to the core: updates come down by Long Poll, and the outbox goes up as messages.
import type { Context } from '@deepseek-ai/cordis'
import type { NetworkDriver } from '@workhitch/dsh-core'
import { keepConnected, LinkError, onCredentialChange } from '@workhitch/dsh-kit'
import { Api } from './api.ts'
import { Asking } from './asking.ts'
import { receive, type VkNetwork } from './chat.ts'
import type { Row } from './config.ts'
import { LONG_POLL_REMEDY, poll } from './long-poll.ts'
import { outgoingOf, send } from './messages.ts'
import { nobodyAllowed } from './settings.ts'
import { Update } from './updates.ts'

export function startDriver(ctx: Context, row: Row, network: VkNetwork): NetworkDriver<null, string> {
  const api = new Api(ctx, row, secret => network.addSecret(secret))
  const asking = new Asking(ctx, row.id, api, network)
  const stopping = new AbortController()
  let acknowledged = Promise.resolve()

  // A community is public, and people answer its messages too. So a stranger is not refused, but left to them.
  function onUpdate(raw: unknown): void {
    const update = Update.safeParse(raw).data
    if (update?.type === 'message_new' && network.admits([String(update.object.message.from_id)])) {
      receive(row.id, network, asking, update)
    } else if (update?.type === 'message_event' && network.admits([String(update.object.user_id)])) {
      const text = asking.answer(update.object)
      if (text) acknowledged = acknowledged.then(() => asking.acknowledge(update.object, text, stopping.signal))
    }
  }

  const link = keepConnected({
    remedy: LONG_POLL_REMEDY,
    onStatus(status) {
      network.setStatus(status.state === 'ready' ? { ...status, ...nobodyAllowed(row) } : status)
      asking.channel.setReady(status.state === 'ready')
    },
    async connect(attempt) {
      // So that it is masked in messages before any tool has used it.
      await api.token('user').catch(() => {})
      await poll(api, network, attempt, onUpdate)
    },
  })
  const stopListening = onCredentialChange(ctx, name => {
    if (name === row.variables.user) return void api.token('user').catch(() => {})
    if (name !== row.variables.community) return
    link.reconnect('the token has changed')
    link.retryNow()
  })

  return {
    prepare: () => asking.channel.attached(),
    deliver: (delivery, signal) =>
      send(api, network.cursors, outgoingOf(delivery), signal).catch((error: unknown) => {
        // Long Poll has a key of its own, and would go on as if all were well.
        if (error instanceof LinkError && error.fatal) link.reconnect(error.message)
        throw error
      }),
    async stop() {
      stopListening()
      stopping.abort()
      await Promise.all([link.stop(), asking.channel.detach(), acknowledged])
    },
  }
}
