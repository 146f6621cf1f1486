// One MCP session, kept for as long as the server allows. An idle one costs a request for each check.
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-system-prompt'
import { Alarm, type Attempt, keepConnected, type KeptLink, LinkError, type LinkStatus } from '@workhitch/dsh-link'
import { type Catalog, isForModel, McpClient, McpError, ToolBridge, type ToolResult } from '@workhitch/dsh-mcp-bridge'
import manifest from '../package.json' with { type: 'json' }
import type { Config } from './config.ts'
import { INSTRUCTIONS_SECTION, SERVER_NAME } from './outlet.ts'
import { resolveSettings, type Settings } from './settings.ts'
import { Tokens } from './tokens.ts'

export const CLIENT = { clientInfo: { name: 'workhitch-orgx-mcp', version: manifest.version }, timeoutMs: 30_000 }
export const CHECK_THE_SERVER = 'Check ORGX_MCP_URL and the network'
/** An attempt costs three of the hour's requests. */
const BACKOFF = { initialMs: 1000, maxMs: 120_000 }
const TOOL_GUIDANCE_ORDER = 150

export interface McpLinkListener {
  onStatus(status: LinkStatus): void
  onSecret(secret: string): void
}

export class McpLink {
  readonly #settings: Settings
  readonly #tokens: Tokens
  readonly #bridge: ToolBridge
  readonly #client: McpClient
  readonly #link: KeptLink
  #nextCheck = new Alarm()
  #instructions = ''
  #isNewSignIn = false

  constructor(ctx: Context, row: string, config: Config, listener: McpLinkListener) {
    this.#settings = resolveSettings(ctx, row, config)
    this.#tokens = new Tokens(ctx, this.#settings, secret => listener.onSecret(secret))
    this.#bridge = new ToolBridge(ctx, { serverName: SERVER_NAME, call: (...call) => this.#callTool(...call) })
    this.#client = new McpClient({
      ...this.#settings,
      token: this.#tokens,
      ...CLIENT,
      onCatalog: catalog => this.#publish(catalog),
    })
    // Through a variable, so that braces in the server's text stay text.
    ctx.systemPrompt.variable('orgx_instructions', () => this.#instructions)
    ctx.systemPrompt.section({ name: INSTRUCTIONS_SECTION, order: TOOL_GUIDANCE_ORDER, text: '{{orgx_instructions}}' })
    this.#link = keepConnected({
      connect: attempt => this.#connect(attempt).catch((error: unknown) => Promise.reject(this.#explain(error))),
      onStatus: status => listener.onStatus(status),
      remedy: CHECK_THE_SERVER,
      backoff: BACKOFF,
    })
  }

  /** A refresh, by any process, keeps the session. Another token or sign-in may be another person's. */
  async credentialsChanged(): Promise<void> {
    if (!(await this.#tokens.isReplaced())) return
    this.#isNewSignIn = true
    this.#nextCheck.ring()
    this.#link.retryNow()
  }

  async stop(): Promise<void> {
    await Promise.all([this.#link.stop(), this.#client.close(), this.#bridge.close()])
    await this.#tokens.close()
  }

  async #connect(attempt: Attempt): Promise<void> {
    // The new session answers whatever rang before it.
    this.#nextCheck = new Alarm()
    for (let isFirst = true; !attempt.signal.aborted; isFirst = false) {
      const needsSession = isFirst || this.#isNewSignIn
      this.#isNewSignIn = false
      await (needsSession ? this.#client.connect() : this.#client.ping())
      attempt.ready()
      await this.#nextCheck.wait(this.#settings.checkIntervalMs, attempt.signal)
    }
  }

  async #publish({ tools, instructions = '' }: Catalog): Promise<void> {
    await this.#bridge.publish(tools.filter(isForModel)).catch((error: Error) => {
      const remedy = `If @useorgx/deepseek-harness-plugin or another MCP server named ${SERVER_NAME} is in the profile, remove it and restart DSH`
      throw new LinkError(error.message, { remedy, fatal: true })
    })
    this.#instructions = instructions
  }

  async #callTool(name: string, args: object, signal: AbortSignal): Promise<ToolResult> {
    try {
      return await this.#client.callTool(name, args, { signal, timeoutMs: this.#settings.toolCallTimeoutMs })
    } catch (error) {
      // The check tells a failed call from a failed link.
      if (!signal.aborted && error instanceof McpError && error.reason !== 'refused') this.#nextCheck.ring()
      throw error
    }
  }

  #explain(error: unknown): unknown {
    if (!(error instanceof McpError) || error.remedy) return error
    if (error.reason === 'unauthorized' || error.reason === 'forbidden') return this.#tokens.explainRefusal(error)
    if (error.reason !== 'rate-limited') return error
    const remedy = 'Wait, or move to an OrgX plan with more requests an hour'
    return new LinkError(error.message, { remedy, retryAfterMs: error.retryAfterMs })
  }
}
