// The service. It costs nothing until a consumer opens it.
import type { Context } from '@deepseek-ai/cordis'
import { describeError, LinkError } from '@workhitch/dsh-link'
import { type Config, givenValues, isConfigured } from './config.ts'
import type { BcnConsumer, BcnHandle, BcnTransport } from './service.ts'

export function createTransport(ctx: Context, row: string, config: Config): BcnTransport & Pick<BcnHandle, 'close'> {
  const given = givenValues(ctx, config)
  const configured = isConfigured(ctx, given)
  let current: BcnHandle | undefined
  /** The next consumer waits for the last one's socket, or the server would find the Bot already connected. */
  let lastClosed = Promise.resolve()
  let disposed = false

  async function start(consumer: Required<BcnConsumer>, isWanted: () => boolean): Promise<BcnHandle | undefined> {
    await lastClosed
    try {
      const bot = configured ? await import('./bot.ts') : undefined
      if (!isWanted()) return undefined
      if (bot) return bot.startBot(ctx, row, given, consumer)
      consumer.onStatus({ state: 'off' })
    } catch (error) {
      const remedy = (error instanceof LinkError && error.remedy) || 'install the plugin again, and restart DSH'
      consumer.onStatus({ state: 'failed', cause: describeError(error), remedy })
    }
    return undefined
  }

  return {
    configured,
    open(consumer) {
      if (current) throw new Error(`${row} is already open: a Bot has one consumer, so add a row for another Bot`)
      const started = start(guarded(ctx, consumer), () => current === handle && !disposed)
      const handle: BcnHandle = {
        async download(...request) {
          const bot = await started
          if (!bot) throw new Error(`${row} has no Bot running`)
          return bot.download(...request)
        },
        close() {
          if (current === handle) {
            current = undefined
            lastClosed = started.then(bot => bot?.close())
          }
          return lastClosed
        },
      }
      return (current = handle)
    },
    close() {
      disposed = true
      return current?.close() ?? lastClosed
    },
  }
}

/** A consumer's slip must end neither the link nor DSH. */
function guarded(ctx: Context, consumer: BcnConsumer): Required<BcnConsumer> {
  function attempt<Result>(callback: () => Result): Result | undefined {
    try {
      return callback()
    } catch (error) {
      ctx.logger.warn('a consumer of the BCN transport threw: %s', describeError(error))
      return undefined
    }
  }
  return {
    onStatus: status => attempt(() => consumer.onStatus(status)),
    onSecret: secret => attempt(() => consumer.onSecret?.(secret)),
    onConnection: connection => attempt(() => consumer.onConnection?.(connection)),
    onRequest: (request, connection) => consumer.onRequest(request, connection),
    load: () => attempt(() => consumer.load?.()) || 0,
  }
}
