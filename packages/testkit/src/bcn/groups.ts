// Groups with named members, `route.resolve`, and the check of a final's `routing`.
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { BcnBot } from './bot.ts'
import { type MessageOptions, newBcnSession } from './downlink.ts'
import { DispatchError, parseOrRefuse, RequestError } from './frames.ts'
import type { BcnRun } from './run.ts'
import type { BcnServer } from './server.ts'

const Selector = z.object({ type: z.string(), value: z.string() })
const Resolve = z.object({ group_id: z.string(), session_id: z.string().nullish(), selectors: z.array(Selector) })
const Routing = z.object({ responders: z.array(Selector), reason: z.string() })

/** A group with one session. */
export class BcnGroup {
  readonly id = `grp_${randomUUID().slice(0, 8)}`
  readonly session = newBcnSession(this.id)
  readonly type: string | undefined
  readonly roles: Map<BcnBot, string>
  /** Set by `task.complete`. `wholeGroup` means that it named no session. */
  completion: { summary: string; status: string; wholeGroup: boolean } | undefined
  readonly #server: BcnServer

  constructor(server: BcnServer, type: string | undefined, members: [BcnBot, string][]) {
    this.#server = server
    this.type = type
    this.roles = new Map(members)
  }

  /** By id, or by exact name. */
  find(idOrName: string): BcnBot[] {
    return [...this.roles.keys()].filter(bot => bot.id === idOrName || bot.name === idOrName)
  }

  /** A person's message to one member. */
  send(to: BcnBot, text: string, options: MessageOptions = {}): Promise<BcnRun> {
    const context = { group_type: this.type, recipient_role: this.roles.get(to), ...options.context }
    return this.#server.send(text, { variant: 'group', session: this.session, to, ...options, context })
  }
}

export class BcnGroups {
  readonly #server: BcnServer
  readonly #groups = new Map<string, BcnGroup>()

  constructor(server: BcnServer) {
    this.#server = server
    server.methods.set('route.resolve', (connection, params) => {
      const request = parseOrRefuse(Resolve, params, 'route.resolve params')
      server.botOf(connection)
      return this.#resolve(request)
    })
    server.eventProcessors.add(({ event, payload }, run) => {
      const routing =
        event === 'chat' && payload.state === 'final' ? Routing.safeParse(payload.routing).data : undefined
      const group = this.#groups.get(run.session.split(':')[0] ?? '')
      if (routing?.responders.some(({ value }) => group?.find(value).length !== 1)) {
        throw new DispatchError('The routing could not be resolved')
      }
    })
  }

  /** A chat group has no type. */
  create(type: string | undefined, members: [bot: BcnBot, role: string][]): BcnGroup {
    const group = new BcnGroup(this.#server, type, members)
    this.#groups.set(group.id, group)
    return group
  }

  /** By its id, or by `<group>:<session>`. */
  get(scope: string): BcnGroup {
    const group = this.#groups.get(scope.split(':')[0] ?? '')
    if (!group) throw new RequestError('group_not_found', `No group ${scope}`)
    return group
  }

  #resolve({ group_id, session_id, selectors }: z.infer<typeof Resolve>): object {
    const group = this.#groups.get(group_id)
    if (!group) throw new RequestError('group_not_found', `No group ${group_id}`)
    if (session_id && session_id !== group.session) throw new RequestError('session_not_found', 'No such session')
    const viewOf = (bot: BcnBot): object => ({ bot_name: bot.name, role: group.roles.get(bot) })
    const candidates = Array.from(group.roles.keys(), bot => ({ bot_uuid: bot.id, ...viewOf(bot) }))
    const failure = (error: string): object => ({ ok: false, error, message: 'No single Bot fits', candidates })
    const resolved = []
    for (const { type, value } of selectors) {
      if (type !== 'name' && type !== 'bot') return failure('INVALID_ROUTE_SELECTOR')
      const [bot, another] = group.find(value).filter(member => (type === 'bot' ? member.id : member.name) === value)
      if (!bot || another) return failure(bot ? 'AMBIGUOUS_ROUTE_TARGET' : 'UNKNOWN_ROUTE_TARGET')
      resolved.push({ type: 'bot', value: bot.id, ...viewOf(bot) })
    }
    return { ok: true, resolved }
  }
}
