// One Bot, kept connected. Everything that is costly to load hangs off this module.
import type { Context } from '@deepseek-ai/cordis'
import { openEgress } from '@workhitch/dsh-kit/net'
import { type Attempt, describeError, keepConnected, LinkError, parseEndpoint, Redactor } from '@workhitch/dsh-link'
import type { LiveSocket } from '@workhitch/dsh-link/net'
import { type BotSession, BotStore } from './bot-store.ts'
import type { Config } from './config.ts'
import type { Uplink } from './connection.ts'
import { publishDescriptor } from './descriptor.ts'
import { serve } from './downlink.ts'
import { download } from './download.ts'
import { FrameLimit } from './frame-limit.ts'
import type { Admission } from './handshake.ts'
import { register } from './registration.ts'
import type { Server } from './server.ts'
import type { BcnConsumer, BcnHandle } from './service.ts'
import { parseSettings, SERVER_MESSAGE_BYTES, type Settings } from './settings.ts'

export const CHECK_THE_SERVER =
  'check that the BCN server is up and that endpoint (BCN_ENDPOINT) is its address, with any path prefix'
const MADE_ANEW = {
  cause: 'the server did not know this Bot, and issued a new token for it',
  remedy: 'check in BCN that the Bot has its name, owner and groups',
}

/** Throws a {@link LinkError} for a bad setting. The consumer's callbacks, but for `onRequest`, must not throw. */
export function startBot(ctx: Context, row: string, config: Config, consumer: Required<BcnConsumer>): BcnHandle {
  const settings = parseSettings(config, row)
  const store = new BotStore(ctx, settings)
  const redactor = new Redactor()
  let seq = 0
  const uplink: Uplink = {
    settings,
    redactor,
    frameLimit: new FrameLimit(settings.maxFrameBytes),
    nextSeq: () => ++seq,
    load: consumer.load,
  }

  function addSecret(secret: string): void {
    redactor.add(secret)
    consumer.onSecret(secret)
  }

  async function connect(attempt: Attempt): Promise<void> {
    const { server, stored } = await locate(ctx, { settings, store, addSecret })
    const session = stored ?? (await register(server, attempt.signal))

    const socket = await openBotSocket(server, attempt.signal)
    const onReady = (admission: Admission): void => {
      attempt.ready(admission.isNew ? MADE_ANEW : undefined)
      publishDescriptor(server, admission, attempt.signal).catch((error: unknown) =>
        attempt.ready({
          cause: `the Bot's summary and skills were not published: ${describeError(error)}`,
          remedy: 'the Bot works without them; the next connection tries again',
        }),
      )
    }
    try {
      throw await serve(socket, server, session, uplink, { ...consumer, onReady })
    } finally {
      await socket.close()
    }
  }

  const link = keepConnected({
    connect,
    backoff: { initialMs: settings.reconnectInitialMs, maxMs: settings.reconnectMaxMs },
    remedy: CHECK_THE_SERVER,
    onStatus: status =>
      consumer.onStatus(status.cause === undefined ? status : { ...status, cause: redactor.text(status.cause) }),
  })
  const stopWatching = store.onChange(() => link.retryNow())
  return {
    download: async (...request) =>
      download((await locate(ctx, { settings, store, addSecret })).server.egress, ...request),
    close() {
      stopWatching()
      return link.stop()
    },
  }
}

export async function locate(
  ctx: Context,
  parts: Omit<Server, 'endpoint' | 'egress'>,
): Promise<{ server: Server; stored: BotSession | undefined }> {
  const { settings, store } = parts
  const stored = await store.loadSession()
  if (stored) parts.addSecret(stored.botToken)
  const endpoint = await endpointFor(settings, store, stored)
  const { allowedRanges } = settings
  const egress = openEgress(ctx, endpoint, allowedRanges)
  return { server: { ...parts, endpoint, egress }, stored }
}

export function openBotSocket({ endpoint, egress, settings }: Server, signal: AbortSignal): Promise<LiveSocket> {
  return egress.openSocket(new URL('ws/bot', endpoint), {
    signal,
    timeoutMs: settings.connectionTimeoutMs,
    pingIntervalMs: settings.heartbeatIntervalMs,
    // Above our own limit, so that a long frame can be refused without losing the socket.
    maxMessageBytes: SERVER_MESSAGE_BYTES,
  })
}

/** A Bot's token goes only to the server that issued it. */
async function endpointFor(settings: Settings, store: BotStore, stored: BotSession | undefined): Promise<URL> {
  const bound = stored && parseEndpoint(stored.endpoint, `the endpoint in ${settings.botSessionRef}`)
  const endpoint = settings.endpoint ?? bound
  if (!endpoint) {
    throw new LinkError('no endpoint is set, and no Bot is stored', {
      remedy: "set endpoint (BCN_ENDPOINT) to the BCN server's address",
      fatal: true,
    })
  }
  if (!bound || bound.href === endpoint.href) return endpoint
  throw new LinkError(`the stored Bot belongs to ${bound.href}, not to ${endpoint.href}`, {
    remedy: `set endpoint (BCN_ENDPOINT) back; or, ${await store.howToStartAnew(stored.registration !== undefined)}`,
    fatal: true,
  })
}
