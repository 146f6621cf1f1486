// The MCP client for one workspace, with the tools and the prompt section that follow from what the server offers.
import type { Context } from '@deepseek-ai/cordis'
import { openEgress } from '@workhitch/dsh-kit/net'
import { LinkError } from '@workhitch/dsh-link'
import { type Catalog, McpClient, McpError, ToolBridge, type ToolCaller } from '@workhitch/dsh-mcp-bridge'
import { type Row, URL_VARIABLE } from './config.ts'
import { type Generation, generationOf } from './dialect.ts'
import { addGuidance } from './guidance.ts'
import type { Settings } from './settings.ts'
import { Workspace } from './workspace.ts'

export const PERMISSION_REQUEST = 'notifications/claude/channel/permission_request'
export const CHECK_THE_SERVER = 'check that the AgentRQ server is up and that url is right'
const COPY_THE_URL = `copy the MCP URL with its token from the workspace's settings page into url (${URL_VARIABLE})`

export interface Server {
  client: McpClient
  workspace: Workspace
  close(): Promise<void>
}

/** Sends nothing yet. `call` carries out the model's calls. */
export function openServer(ctx: Context, row: Row, settings: Settings, call: ToolCaller): Server {
  for (const secret of settings.secrets) ctx.workhitch.addSecret(secret)
  const bridge = new ToolBridge(ctx, { serverName: settings.serverName, call })
  let catalog: Catalog | undefined
  const removeGuidance = settings.guidance ? addGuidance(ctx, row, () => catalog) : undefined

  const client = clientFor(ctx, settings, async (offered, generation) => {
    workspace.generation = generation
    if (settings.mountBridge) await bridge.publish(offered.tools)
    catalog = offered
  })
  const workspace = new Workspace(client)

  async function close(): Promise<void> {
    removeGuidance?.()
    await client.close()
    await bridge.close()
  }
  return { client, workspace, close }
}

export function clientFor(
  ctx: Context,
  settings: Settings,
  onWorkspace: (offered: Catalog, generation: Generation) => Promise<void>,
): McpClient {
  const { url, token, allowedRanges } = settings
  const egress = openEgress(ctx, url, allowedRanges)
  return new McpClient({
    url,
    egress: { fetch: (address, init) => egress.fetch(address, { ...init, body: undiverted(init?.body) }) },
    token: token ? { current: () => token } : undefined,
    clientInfo: { name: 'workhitch', version: '1' },
    timeoutMs: settings.requestTimeoutMs,
    async onCatalog(offered) {
      const generation = generationOf(offered)
      if (!generation) throw new LinkError(`${url.host} is no AgentRQ workspace`, { remedy: COPY_THE_URL, fatal: true })
      await onWorkspace(offered, generation)
    },
  })
}

/** Adds what the operator can do about a connection that the server turned down. */
export function withRemedy(error: unknown): unknown {
  if (!(error instanceof McpError) || error.remedy) return error
  const fatal = error.reason === 'unauthorized' || error.reason === 'forbidden'
  return fatal || error.reason === 'refused' ? new LinkError(error.message, { remedy: COPY_THE_URL, fatal }) : error
}

/** The flat generation swallows every request whose bytes hold this method's name, even a reply that quotes it. */
function undiverted(body: RequestInit['body']): RequestInit['body'] {
  if (typeof body !== 'string' || !body.includes('"method":"tools/call"')) return body
  return body.replaceAll(PERMISSION_REQUEST, PERMISSION_REQUEST.replace('/', '\\/'))
}
