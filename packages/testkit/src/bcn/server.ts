// A stand-in for the BCN server. It keeps the server's state; each part of the protocol is a file that plugs into
// `routes`, `methods` or `eventProcessors`.
import { WebSocketServer } from 'ws'
import { StandIn } from '../server/stand-in.ts'
import { until } from '../until.ts'
import { BcnBot } from './bot.ts'
import { BcnConnection } from './connection.ts'
import { buildDownlink, type MessageOptions } from './downlink.ts'
import { DispatchError, RequestError, type RequestFrame, type ResponseFrame } from './frames.ts'
import { BcnGroups } from './groups.ts'
import { BcnInteractions } from './interactions.ts'
import { servePresence } from './presence.ts'
import { serveRegistration } from './registration.ts'
import { type BcnRunEvent, receiveRunEvent } from './run-event.ts'
import { BcnRun, liveConnection } from './run.ts'
import { BcnTasks } from './tasks.ts'
import { DEFAULT_PROVIDER_ID, OnboardingTokens } from './tokens.ts'

const DEFAULT_MAX_MESSAGE_BYTES = 16 * 1024 * 1024
const BOT_NAME = 'Workhitch'

export interface BcnOptions {
  /** Such as `/bcn`. */
  pathPrefix?: string
  /** A larger message closes the socket with 1009. */
  maxMessageBytes?: number
}

/** Returns the reply's payload, or throws a `RequestError` or a `DispatchError`. The socket waits for it. */
export type BcnMethod = (connection: BcnConnection, params: unknown) => unknown

/** Sees an event that has passed the checks. A `DispatchError` rejects it without using up its `seq`. */
export type BcnEventProcessor = (event: BcnRunEvent, run: BcnRun) => void

export class BcnServer extends StandIn {
  readonly tokens = new OnboardingTokens()
  readonly providers = new Map([[DEFAULT_PROVIDER_ID, { authMode: 'static_bearer', disabled: false }]])
  readonly bots: BcnBot[] = []
  /** Every socket so far, closed ones included. */
  readonly connections: BcnConnection[] = []
  readonly runs = new Map<string, BcnRun>()
  readonly methods = new Map<string, BcnMethod>()
  readonly eventProcessors = new Set<BcnEventProcessor>()
  readonly interactions = new BcnInteractions(this)
  readonly groups = new BcnGroups(this)
  readonly tasks = new BcnTasks(this)

  private constructor({ pathPrefix, maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES }: BcnOptions) {
    super(pathPrefix)
    const sockets = new WebSocketServer({ noServer: true, maxPayload: maxMessageBytes })
    this.upgrades.set('GET /ws/bot', (request, socket, head) =>
      sockets.handleUpgrade(request, socket, head, accepted => {
        const connection = new BcnConnection(accepted, {
          request: (from, frame) => this.#dispatch(from, frame),
          event: (from, frame) => receiveRunEvent(this, from, frame),
        })
        this.connections.push(connection)
      }),
    )
    serveRegistration(this)
    servePresence(this)
  }

  static start(options: BcnOptions = {}): Promise<BcnServer> {
    return new BcnServer(options).listen()
  }

  /** The variables with which a worker registers here. */
  env(onboardingToken = this.tokens.legacy()): Record<string, string> {
    return { BCN_ENDPOINT: this.url, BCN_BOT_NAME: BOT_NAME, BCN_ONBOARDING_TOKEN: onboardingToken }
  }

  /** The newest Bot. */
  get bot(): BcnBot {
    const bot = this.bots.at(-1)
    if (!bot) throw new Error('No Bot has registered yet')
    return bot
  }

  /** The message of every `dispatch_error` so far. */
  get rejections(): string[] {
    return this.connections.flatMap(connection => connection.rejections)
  }

  /** The params of every request of this method so far. */
  requests(method: string): unknown[] {
    const frames = this.connections.flatMap(connection => connection.frames)
    return frames.flatMap(frame => (frame.type === 'req' && frame.method === method ? [frame.params] : []))
  }

  /** A Bot that exists without having registered. */
  addBot(fields: Partial<Pick<BcnBot, 'name' | 'owner' | 'registration'>> = {}): BcnBot {
    const bot = Object.assign(new BcnBot(), { name: BOT_NAME }, fields)
    this.bots.push(bot)
    return bot
  }

  botWithToken(token: string | null | undefined): BcnBot | undefined {
    return token ? this.bots.find(bot => bot.token === token) : undefined
  }

  /** The caller of a method that needs a Bot. Taking a Bot out of `bots` makes the registry lose it. */
  botOf({ bot }: BcnConnection): BcnBot {
    if (bot && this.bots.includes(bot)) return bot
    throw new RequestError('not_registered', 'The Bot is not registered')
  }

  /** Resolves once the Bot, by default the newest, is connected: on another socket than `after`, if that is given. */
  connected({ bot, after }: { bot?: BcnBot; after?: BcnConnection } = {}): Promise<BcnConnection> {
    return until('a Bot to connect', () => {
      const connection = (bot ?? this.bots.at(-1))?.connection
      return connection !== after && connection
    })
  }

  /** Sends `chat.send`, and resolves once the Bot has replied to it. */
  async send(text: string, options: MessageOptions = {}): Promise<BcnRun> {
    const run = this.post(text, options)
    await run.acknowledged()
    return run
  }

  /** Sends `chat.send` and waits for nothing. */
  post(text: string, options: MessageOptions = {}): BcnRun {
    const bot = options.to ?? this.bot
    const run = new BcnRun(bot, buildDownlink('send', bot, text, options))
    this.runs.set(run.id, run)
    return run
  }

  inject(text: string, options: MessageOptions = {}): Promise<ResponseFrame> {
    const bot = options.to ?? this.bot
    return liveConnection(bot).request('chat.inject', buildDownlink('inject', bot, text, options).params)
  }

  /** Fails the processing of the next event that passes the test, once. */
  rejectNextEvent(test: (event: BcnRunEvent) => boolean = () => true): void {
    const processor: BcnEventProcessor = event => {
      if (!test(event)) return
      this.eventProcessors.delete(processor)
      throw new DispatchError('The event could not be processed')
    }
    this.eventProcessors.add(processor)
  }

  /** Bots and runs survive a restart. For a server that keeps its runs in memory, also clear `runs`. */
  protected forgetVolatileState(): void {
    for (const connection of this.connections) connection.terminate()
    this.interactions.cards = []
  }

  #dispatch(connection: BcnConnection, { method, params }: RequestFrame): unknown {
    const handler = this.methods.get(method)
    if (handler) return handler(connection, params)
    const isDownlink = method === 'chat.send' || method === 'chat.abort'
    throw new RequestError(isDownlink ? 'not_implemented' : 'unknown_method', `Unsupported method: ${method}`)
  }
}
