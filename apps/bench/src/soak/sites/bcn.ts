import { BcnServer, type BcnRun, newBcnSession } from '@workhitch/dsh-testkit'
import { ignore, LINK_TIMEOUT_MS, type Order, type Site } from '../site.ts'

const STATES = { final: 'completed', error: 'failed', aborted: 'cancelled' } as const
const TRANSPORT = {
  reconnectInitialMs: 100,
  reconnectMaxMs: 1000,
  heartbeatIntervalMs: 1000,
  connectionTimeoutMs: LINK_TIMEOUT_MS,
}

export async function startBcn(): Promise<Site> {
  const server = await BcnServer.start()
  const onboardingToken = server.tokens.legacy()

  /** Each run's first sending, in order. */
  const sendings: { id: string; carrier: typeof server.bot.connection }[] = []

  /** The worker has read a message if it has replied to a later one on the same socket. */
  function wasPassed(index: number): boolean {
    const { carrier } = sendings[index] ?? {}
    const later = new Set(sendings.slice(index + 1).flatMap(sent => (sent.carrier === carrier ? sent.id : [])))
    return carrier?.frames.some(frame => frame.type === 'res' && later.has(frame.id)) ?? false
  }

  function orderOf(run: BcnRun): Order {
    let carrier = server.bot.connection
    const index = sendings.push({ id: run.id, carrier }) - 1
    const card = (): ReturnType<typeof server.interactions.of>[number] | undefined =>
      server.interactions.of(run).find(shown => shown.isOpen)
    return {
      receipt() {
        if (run.acks.length + run.offered.length > 0 || wasPassed(index)) return 'accepted'
        return carrier?.isOpen ? 'pending' : 'unacknowledged'
      },
      endings: () => run.distinctEndings.map(({ state }) => ({ state: STATES[state], text: run.reply })),
      redeliver() {
        carrier = server.bot.connection
        run.resend().catch(ignore)
      },
      cancel: () => void run.abort().catch(ignore),
      isAsking: () => card() !== undefined,
      decide: allow =>
        void card()
          ?.decide(allow ? 'allow_once' : 'deny')
          .catch(ignore),
    }
  }

  return {
    servers: [server],
    env: server.env(onboardingToken),
    rows: config => [
      { id: 'bcn-transport', config: TRANSPORT },
      { id: 'bcn', config },
    ],
    canSend: () => server.bot.connection !== undefined,
    open() {
      const session = newBcnSession()
      return text => orderOf(server.post(text, { variant: 'group', session }))
    },
    expireToken() {
      server.bot.revoke()
      return () => {
        server.bot.issueToken()
        return { BCN_BOT_SESSION: server.bot.storedSession(server.url) }
      }
    },
    secrets: () => [onboardingToken, ...server.bot.tokens],
    lastingSecret: onboardingToken,
    received() {
      const frames = server.connections.flatMap(connection => connection.frames)
      return JSON.stringify(frames.filter(frame => frame.type !== 'req' || frame.method !== 'bot.connect'))
    },
    complaints: () => (server.bots.length > 1 ? [`the worker made ${server.bots.length} Bots`] : []),
  }
}
