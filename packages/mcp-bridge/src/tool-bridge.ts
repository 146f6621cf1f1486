// Mounts DSH's MCP client once, on a relay, so that the model's tools stay registered through every outage.
import type { Context } from '@deepseek-ai/cordis'
import * as mcpClient from '@deepseek-ai/dsh-mcp-client'
import { describeError, LinkError } from '@workhitch/dsh-link'
import type { Tool } from './messages.ts'
import { Relay, type ToolCaller } from './relay.ts'

/** The caller keeps the time, and can say better why it ran out. */
const NO_TIMEOUT_MS = 2 ** 31 - 1

export interface ToolBridgeOptions {
  /** The model sees `mcp__<serverName>__<tool>`. */
  serverName: string
  call: ToolCaller
}

export class ToolBridge {
  readonly #ctx: Context
  readonly #serverName: string
  readonly #relay: Relay
  #mounted: Promise<() => Promise<void>> | undefined

  constructor(ctx: Context, { serverName, call }: ToolBridgeOptions) {
    this.#ctx = ctx
    this.#serverName = serverName
    this.#relay = new Relay(call)
  }

  /** The first call resolves once the tools are registered. A later one swaps them moments after, if they differ. */
  async publish(tools: Tool[]): Promise<void> {
    this.#relay.setTools(tools)
    this.#mounted ??= this.#mount()
    try {
      await this.#mounted
    } catch (error) {
      this.#mounted = undefined
      throw new LinkError(`DSH did not take the server's tools: ${describeError(error)}`, {
        remedy: `give each MCP server in the profile a serverName of its own (this one is "${this.#serverName}")`,
      })
    }
  }

  /** Unregisters the tools. */
  async close(): Promise<void> {
    const unmount = await this.#mounted?.catch(() => undefined)
    await unmount?.()
  }

  async #mount(): Promise<() => Promise<void>> {
    const url = await this.#relay.listen()
    let child: { dispose(): Promise<void> } | undefined
    const unmount = async (): Promise<void> => {
      await child?.dispose()
      await this.#relay.close()
    }
    try {
      await (child = this.#ctx.plugin(mcpClient, {
        transport: 'streamable-http',
        serverName: this.#serverName,
        url,
        headers: { authorization: this.#relay.authorization },
        toolCallTimeoutMs: NO_TIMEOUT_MS,
        failOnStartupError: true,
      }))
      return unmount
    } catch (error) {
      await unmount()
      throw error
    }
  }
}
