// VK's API 5.199 for one community: tokens and their kinds, the rate of calls, and the error envelope.
import { randomBytes } from 'node:crypto'
import * as z from 'zod'
import { sendJson } from '../server/http.ts'
import { type HttpCall, StandIn } from '../server/stand-in.ts'
import { Chats } from './chats.ts'
import { Community } from './community.ts'
import { LongPoll } from './long-poll.ts'
import { checked, type Method, type TokenKind, VkError } from './methods.ts'

const CALLS_PER_SECOND = { community: 20, user: 3 }

export class VkServer extends StandIn {
  /** The user whom `env` allows. */
  readonly user = 42
  readonly community = new Community(() => `${this.url}/upload?signature=${randomBytes(8).toString('hex')}`)
  readonly longPoll = new LongPoll()
  readonly chats = new Chats(this.longPoll, this.community.id)
  /** The valid token of each kind. */
  readonly tokens: Record<TokenKind, string> = { community: '', user: '' }
  /** All tokens so far, revoked ones included. */
  readonly issuedTokens: string[] = []
  /** Every call that was answered with an error. */
  readonly errors: { method: string; code: number }[] = []
  rights = ['messages', 'manage']
  readonly #accepted: { kind: TokenKind; atMs: number }[] = []
  readonly #plannedErrors = new Map<string, number[]>()

  private constructor() {
    super()
    this.issueToken('community')
    this.issueToken('user')
    const methods = { ...this.#groupMethods(), ...this.chats.methods, ...this.community.methods }
    for (const [name, method] of Object.entries(methods)) {
      this.routes.set(`POST /method/${name}`, (call, response) =>
        sendJson(response, 200, this.#reply(name, method, call)),
      )
    }
    this.routes.set('GET /long-poll', ({ url }, response) => this.longPoll.serve(url.searchParams, response))
    this.routes.set('POST /upload', async (call, response) =>
      sendJson(response, 200, await this.community.upload(call)),
    )
  }

  static start(): Promise<VkServer> {
    return new VkServer().listen()
  }

  env(): Record<string, string> {
    const { community, user } = this.tokens
    return { VK_API_URL: this.url, VK_GROUP_TOKEN: community, VK_USER_TOKEN: user, VK_ALLOW_FROM: String(this.user) }
  }

  /** Revokes the earlier one. Long Poll keys stay valid. */
  issueToken(kind: TokenKind): string {
    const token = (this.tokens[kind] = `vk1.a.${randomBytes(30).toString('base64url')}`)
    this.issuedTokens.push(token)
    return token
  }

  /** Answers the method's next calls with these error codes. */
  failNext(method: string, ...codes: number[]): void {
    this.#plannedErrors.set(method, codes)
  }

  protected forgetVolatileState(): void {
    this.longPoll.expireKeys()
  }

  #groupMethods(): Record<string, Method> {
    const { id, name } = this.community
    const longPollServer = (params: unknown): object => {
      checked(z.object({ group_id: z.literal(String(id)) }), params)
      if (!this.rights.includes('manage')) throw new VkError(15, 'Access denied: no access to call this method')
      return { server: `${this.url}/long-poll`, key: this.longPoll.newKey(), ts: String(this.longPoll.ts) }
    }
    const rights = (): object => ({ mask: 1, permissions: this.rights.map(right => ({ name: right, setting: 1 })) })
    return {
      'groups.getById': { tokens: ['community', 'user'], run: () => ({ groups: [{ id, name }], profiles: [] }) },
      'groups.getLongPollServer': { tokens: ['community', 'user'], run: longPollServer },
      'groups.getTokenPermissions': { tokens: ['community'], run: rights },
    }
  }

  #reply(name: string, method: Method, { headers, body, atMs }: HttpCall): object {
    const isForm = headers['content-type']?.startsWith('application/x-www-form-urlencoded')
    const params = Object.fromEntries(new URLSearchParams(isForm ? body.toString() : ''))
    const token = headers.authorization?.replace(/^Bearer /, '') ?? params.access_token
    const kind = (['community', 'user'] as const).find(candidate => this.tokens[candidate] === token)
    try {
      // The echo is the worst that VK might do, and is not known to.
      if (!kind) throw new VkError(5, `User authorization failed: invalid access_token ${token}`)
      if (params.v !== '5.199') throw new VkError(8, 'Invalid request: v is required')
      if (!method.tokens.includes(kind)) throw new VkError(27, 'The method is unavailable with this kind of token')
      this.#count(kind, atMs)
      const planned = this.#plannedErrors.get(name)?.shift()
      if (planned) throw new VkError(planned, 'Planned failure')
      return { response: method.run(params) }
    } catch (error) {
      if (!(error instanceof VkError)) throw error
      this.errors.push({ method: name, code: error.code })
      const request_params = Object.entries(params).map(([key, value]) => ({ key, value }))
      return { error: { error_code: error.code, error_msg: error.message, request_params } }
    }
  }

  #count(kind: TokenKind, atMs: number): void {
    while (this.#accepted[0] && this.#accepted[0].atMs <= atMs - 1000) this.#accepted.shift()
    const recent = this.#accepted.filter(call => call.kind === kind)
    if (recent.length >= CALLS_PER_SECOND[kind]) throw new VkError(6, 'Too many requests per second')
    this.#accepted.push({ kind, atMs })
  }
}
