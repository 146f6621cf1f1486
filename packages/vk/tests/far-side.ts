// VK as the contract suite sees it. One user gives all the work, each conversation in a group chat of its own.
import { VkServer } from '@workhitch/dsh-testkit'

/** A piece that another follows is longer than this. */
const CONTINUED_FROM = 2048

/** VK ties no reply to its message, so the community's plain messages are joined and counted off. */
function repliesIn(peer) {
  const replies = []
  let text = ''
  for (const message of peer.messages) {
    if (message.buttons.length > 0 || message.text.startsWith('⚠ Nobody answered')) continue
    text += message.text
    if (message.text.length > CONTINUED_FROM) continue
    const state = text.startsWith('⚠') ? (text.includes('cancelled') ? 'cancelled' : 'failed') : 'completed'
    replies.push({ state, text })
    text = ''
  }
  return replies
}

function requestsIn(peer) {
  const cards = peer.messages.filter(message => message.buttons.length > 0)
  return cards.map(card => ({
    text: card.text,
    allow: () => peer.press(card, 'Allow once').read(),
    deny: () => peer.press(card, 'Deny').read(),
    answerUnclearly: () =>
      peer.press(card, 'Allow once', { payload: { ...JSON.parse(card.buttons[0].payload), button: 7 } }).read(),
    choose: label => peer.press(card, label).read(),
  }))
}

async function start() {
  const server = await VkServer.start()
  const { VK_GROUP_TOKEN, ...env } = server.env()

  async function assign(text, chat = { peer: server.chats.group(server.user), assigned: 0 }) {
    const { peer } = chat
    const place = chat.assigned++
    const event = peer.write(text)
    await event.read()
    return {
      // The chat's latest work also takes the blame for every reply too many.
      endings: () => repliesIn(peer).slice(place, place === chat.assigned - 1 ? undefined : place + 1),
      redeliver: () => event.repeat(),
      followUp: more => assign(more, chat),
      cancel: () => peer.write('/stop').read(),
      requests: () => requestsIn(peer),
    }
  }

  return {
    server,
    env,
    credentials: { VK_GROUP_TOKEN },
    assign: text => assign(text),
    sender: String(server.user),
    ignoresStrangers: true,
    maxAnswerLength: 200_000,
    rows: settings => [{ id: 'vk', config: settings }],
    refuseCredential(dsh) {
      const token = server.issueToken('community')
      server.longPoll.expireKeys()
      return () => dsh.home.writeCredentials({ VK_GROUP_TOKEN: token })
    },
    sendRubbish() {
      const event = { group_id: server.community.id, event_id: 'rubbish' }
      const press = { user_id: server.user, peer_id: server.user, event_id: 'rubbish' }
      for (const update of [null, 7, [], {}, { ...event, type: 'wall_reply_new' }]) server.longPoll.push(update)
      for (const payload of [undefined, null, '{']) {
        server.longPoll.push({ ...event, type: 'message_event', object: { ...press, payload } })
      }
      server.refuse({ status: 200, route: 'GET /long-poll', times: 1, body: { updates: 'none' } })
      return server.longPoll.push({ ...event, type: 'message_new', object: { message: 7 } })()
    },
    secrets: () => server.issuedTokens,
    received: () => server.calls.map(({ body }) => [...new URLSearchParams(body.toString()).values()]).join('\n'),
  }
}

export const vk = { id: 'vk', packages: ['core', 'vk'], start }
