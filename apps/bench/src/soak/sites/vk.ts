import { VkServer } from '@workhitch/dsh-testkit'
import { type Ending, ignore, type Order, type Site } from '../site.ts'

type Peer = ReturnType<VkServer['chats']['group']>

/** The reply to a `/stop` that came after the ending. */
const NOTHING_TO_STOP = '⚠ Nothing is running here.'

export async function startVk(): Promise<Site> {
  const server = await VkServer.start()
  const { VK_GROUP_TOKEN: _stored, ...env } = server.env()

  /** VK ties no reply to its message, so `span` is what the community wrote between this message and the next one. */
  function orderOf(peer: Peer, text: string, span: { from: number; to?: number }): Order {
    const event = peer.write(text)
    const messages = (): Peer['messages'] => peer.messages.slice(span.from, span.to)
    const card = (): Peer['messages'][number] | undefined => messages().find(({ buttons }) => buttons.length > 0)
    // Long Poll loses nothing, so nobody has cause to say a thing twice.
    let hasSpoken = false
    const once = (speak: () => void): void => {
      if (!hasSpoken) speak()
      hasSpoken = true
    }
    return {
      receipt: () => 'accepted',
      endings: () =>
        messages().flatMap(({ text: said, buttons }): Ending[] => {
          if (buttons.length > 0 || said === NOTHING_TO_STOP) return []
          const state = said.startsWith('⚠') ? (said.includes('cancelled') ? 'cancelled' : 'failed') : 'completed'
          return [{ state, text: said }]
        }),
      redeliver: () => void event.repeat().catch(ignore),
      cancel: () => once(() => peer.write('/stop')),
      isAsking: () => card() !== undefined,
      decide(allow) {
        const shown = card()
        if (shown) once(() => peer.press(shown, allow ? 'Allow once' : 'Deny'))
      },
    }
  }

  return {
    servers: [server],
    env,
    credentials: { VK_GROUP_TOKEN: server.tokens.community },
    rows: config => [{ id: 'vk', config }],
    canSend: () => true,
    open() {
      const peer = server.chats.group(server.user)
      let span: { from: number; to?: number } = { from: 0 }
      return text => {
        span.to = peer.messages.length
        span = { from: span.to }
        return orderOf(peer, text, span)
      }
    },
    expireToken() {
      const token = server.issueToken('community')
      server.longPoll.expireKeys()
      return () => ({ VK_GROUP_TOKEN: token })
    },
    secrets: () => server.issuedTokens,
    lastingSecret: server.tokens.user,
    received: () => server.calls.map(({ body }) => [...new URLSearchParams(body.toString()).values()]).join('\n'),
  }
}
