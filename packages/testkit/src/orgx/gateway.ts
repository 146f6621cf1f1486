// A stand-in for the OrgX gateway: presence, the dispatch socket and receipts. What breaks a rule is in `violations`.
import { randomUUID } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type WebSocket, WebSocketServer } from 'ws'
import * as z from 'zod'
import { sendJson } from '../server/http.ts'
import { type HttpCall, StandIn } from '../server/stand-in.ts'
import { until } from '../until.ts'
import { serveAttention } from './attention.ts'
import { type DispatchFrame, OrgxRun } from './run.ts'
import { DRIVER, Licence, PeerFrame, PLUGIN_ID, Presence, Receipt } from './wire.ts'

const SUBPROTOCOL = 'orgx.v1'
const UNAUTHORIZED = 4401

export class OrgxGateway extends StandIn {
  /** The one key that is accepted. */
  key = `oxk_${randomUUID().replaceAll('-', '')}`
  readonly workspaceId = randomUUID()
  readonly installationId = `install.${randomUUID()}`
  readonly heartbeats: Presence[] = []
  readonly licences: z.infer<typeof Licence>[] = []
  readonly runs = new Map<string, OrgxRun>()
  /** Every admitted socket so far, closed ones included. */
  readonly sockets: WebSocket[] = []
  readonly violations: string[] = []

  private constructor() {
    super()
    const server = new WebSocketServer({ noServer: true, handleProtocols: () => SUBPROTOCOL })
    this.upgrades.set('GET /api/v1/gateway/stream', (request, socket, head) =>
      server.handleUpgrade(request, socket, head, accepted => this.#admit(accepted, request)),
    )
    this.route('POST /api/v1/gateway/heartbeat', Presence, (presence, response) => {
      if (presence.workspace_id !== this.workspaceId || presence.installation_id !== this.installationId) {
        return sendJson(response, 403, { error: 'The key belongs to another workspace or installation' })
      }
      this.heartbeats.push(presence)
      sendJson(response, 200, { ok: true })
    })
    this.route('POST /api/v1/licenses/heartbeat', Licence, (licence, response) => {
      this.licences.push(licence)
      sendJson(response, 200, { ok: true })
    })
    serveAttention(this)
  }

  static start(): Promise<OrgxGateway> {
    return new OrgxGateway().listen()
  }

  /** The variables with which a peer works here, all but `ORGX_WORKSPACE_ROOT`. */
  env(): Record<string, string> {
    return {
      ORGX_BASE_URL: this.url,
      ORGX_API_KEY: this.key,
      ORGX_WORKSPACE_ID: this.workspaceId,
      ORGX_INSTALLATION_ID: this.installationId,
      ORGX_DEEPSEEK_HOST_ACCESS_ACK: '1',
    }
  }

  get socket(): WebSocket | undefined {
    return this.sockets.findLast(socket => socket.readyState === socket.OPEN)
  }

  dispatch(title: string, task: Record<string, unknown> = {}, frame: Partial<DispatchFrame> = {}): OrgxRun {
    const run = this.addRun({ task: { title, driver: DRIVER, workspace_id: this.workspaceId, ...task }, ...frame })
    run.send()
    return run
  }

  /** Resolves once the peer has read every frame so far. The protocol has no acknowledgement but the pong. */
  async flushed(): Promise<void> {
    const { socket } = this
    let isRead = false
    socket?.once('pong', () => (isRead = true)).ping()
    await until("the peer's pong", () => isRead)
  }

  /** A run that the gateway knows, and has not sent. */
  addRun(frame: Partial<DispatchFrame> = {}): OrgxRun {
    const ids = { run_id: randomUUID(), idempotency_key: `dispatch-${randomUUID()}` }
    const run = new OrgxRun({ kind: 'task.dispatch', ...ids, timeout_seconds: 900, task: {}, ...frame }, sent => {
      if (!this.socket) throw new Error('No peer is connected')
      this.socket.send(JSON.stringify(sent))
    })
    this.runs.set(run.id, run)
    this.route(`POST /api/v1/runs/${encodeURIComponent(run.id)}/receipt`, Receipt, (receipt, response, call) => {
      if (decodeURIComponent(String(call.headers['idempotency-key'])) !== run.id)
        this.violations.push(`receipt ${run.id}: wrong Idempotency-Key`)
      if (run.isClosed) return sendJson(response, 409, { reason: 'run_already_terminal', run_status: 'cancelled' })
      run.record({ kind: 'receipt', ...receipt })
      sendJson(response, 201, { receipt_id: randomUUID() })
    })
    return run
  }

  /** A route that needs the key, and a JSON body if it has a schema. */
  route<Body>(
    route: string,
    schema: z.ZodType<Body> | undefined,
    handle: (body: Body, response: ServerResponse, call: HttpCall) => void,
  ): void {
    this.routes.set(route, (call, response) => {
      if (call.headers.authorization !== `Bearer ${this.key}`) return sendJson(response, 401, { error: 'Unauthorized' })
      if (!schema) return handle(undefined as Body, response, call)
      const isJson = call.headers['content-type'] === 'application/json'
      const body = this.#check(route, schema, isJson ? call.body.toString() : '')
      if (body) handle(body, response, call)
      else sendJson(response, 400, { error: this.violations.at(-1) })
    })
  }

  protected forgetVolatileState(): void {
    for (const socket of this.sockets) socket.terminate()
  }

  #admit(socket: WebSocket, { url = '', headers }: IncomingMessage): void {
    socket.on('error', () => {})
    const offered = headers['sec-websocket-protocol']?.split(/,\s*/) ?? []
    if (offered[0] !== SUBPROTOCOL) return socket.close(4000, 'protocol-version-unsupported')
    const query = new URLSearchParams({
      workspace_id: this.workspaceId,
      plugin_id: PLUGIN_ID,
      drivers: DRIVER,
      installation_id: this.installationId,
    })
    const isKnown = this.heartbeats.length > 0 && url.endsWith(`?${query.toString()}`)
    if (!isKnown || offered[1] !== `bearer.${this.key}`) return socket.close(UNAUTHORIZED, 'unauthorized')
    this.sockets.push(socket)
    socket.on('message', (data: Buffer) => {
      const frame = this.#check('frame', PeerFrame, data.toString())
      const run = frame && this.runs.get(frame.run_id)
      if (run) run.record(frame)
      else if (frame) this.violations.push(`${frame.kind} for the unknown run ${frame.run_id}`)
    })
  }

  #check<Value>(what: string, schema: z.ZodType<Value>, json: string): Value | undefined {
    try {
      return schema.parse(JSON.parse(json))
    } catch (error) {
      this.violations.push(`${what}: ${error instanceof z.ZodError ? z.prettifyError(error) : 'is not JSON'}`)
      return undefined
    }
  }
}
