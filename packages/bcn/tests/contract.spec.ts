import { BcnServer } from '@workhitch/dsh-testkit'
import { describeAsking, describeContract } from '@workhitch/dsh-testkit/contract'

const STATES = { final: 'completed', error: 'failed', aborted: 'cancelled' }
const QUICK_RECONNECT = { reconnectInitialMs: 100, reconnectMaxMs: 1000 }

const seenRequest = card => ({
  text: JSON.stringify(card.payload),
  allow: () => card.decide('allow_once'),
  deny: () => card.decide('deny'),
  answerUnclearly: () => card.decide('allow_persistent'),
  choose: label => card.submit({ [card.payload.questions[0].questionId]: { picks: [label] } }),
})

async function start() {
  const server = await BcnServer.start()
  const env = server.env()

  // Every conversation is in the same group, so that only its session can keep it apart.
  async function assign(text, session) {
    const run = await server.send(text, { variant: 'group', session })
    return {
      endings: () => run.distinctEndings.map(({ state }) => ({ state: STATES[state], text: run.reply })),
      redeliver: () => run.resend(),
      followUp: more => assign(more, run.session),
      cancel: () => run.abort(),
      requests: () => server.interactions.of(run).map(seenRequest),
    }
  }

  return {
    server,
    env,
    assign: text => assign(text),
    sender: 'human_ada',
    rows: settings => [
      { id: 'bcn-transport', config: QUICK_RECONNECT },
      { id: 'bcn', config: settings },
    ],
    linkEdits: [{ id: 'bcn-transport', config: { ...QUICK_RECONNECT, heartbeatIntervalMs: 20_000 } }],
    refuseCredential(dsh) {
      server.bot.revoke()
      return () => {
        server.bot.issueToken()
        dsh.home.writeCredentials({ BCN_BOT_SESSION: server.bot.storedSession(server.url) })
      }
    },
    sendRubbish() {
      const { connection } = server.bot
      for (const data of ['', '{', 'null', '[]', '{"type":"req"}', Uint8Array.of(255)]) connection.sendRaw(data)
      connection.send({ type: 'req', id: 'bare', method: 'chat.send', params: { message: 7 } })
      connection.send({ type: 'res', id: 'unasked', ok: true })
    },
    secrets: () => [env.BCN_ONBOARDING_TOKEN, ...server.bot.tokens],
    received() {
      const frames = server.connections.flatMap(connection => connection.frames)
      return JSON.stringify(frames.filter(frame => frame.method !== 'bot.connect'))
    },
  }
}

for (const profile of ['base', 'web']) {
  describeContract({ id: 'bcn', packages: ['core', 'bcn-transport', 'bcn'], profile, start })
}
describeAsking({ id: 'bcn', packages: ['core', 'bcn-transport', 'bcn'], profile: 'web', start })
