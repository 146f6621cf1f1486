import { randomUUID } from 'node:crypto'
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { calls, OrgxGateway, OrgxMcpServer, type OrgxRun, signInToOrgx } from '@workhitch/dsh-testkit'
import { LINK_TIMEOUT_MS, type Order, type Site } from '../site.ts'

export async function startOrgx(): Promise<Site> {
  const [gateway, mcp] = await Promise.all([OrgxGateway.start(), OrgxMcpServer.start()])
  mcp.requestsPerHour = Infinity
  const { ORGX_API_KEY: _stored, ...env } = gateway.env()
  const keys = [gateway.key]
  /** The protocol has no acknowledgement, but a pong shows that the peer has read all before its ping. */
  const ponged = new Set<string>()

  function orderOf(run: OrgxRun): Order {
    let carrier = gateway.socket
    const ping = (): void => {
      carrier = gateway.socket
      if (carrier?.listenerCount('pong') === 0) carrier.on('pong', id => ponged.add(id.toString()))
      carrier?.ping(run.id)
    }
    const chat = (): string[] =>
      run.events.flatMap(event => {
        if (event.kind === 'task.failed') return event.reason
        return event.kind === 'task.step' && event.step.kind === 'chat' ? event.step.summary : []
      })
    const decision = (): OrgxRun['decisions'][number] | undefined => run.decisions.find(open => !open.question.resolved)
    ping()
    return {
      receipt() {
        if (ponged.has(run.id) || run.events.length > 0) return 'accepted'
        return carrier && carrier.readyState === carrier.OPEN ? 'pending' : 'unacknowledged'
      },
      // The gateway keeps one result for a run, so only another outcome is a second ending.
      endings: () =>
        run.outcomes.map(outcome => ({
          state: outcome === 'awaiting_review' ? 'completed' : outcome === 'abandoned' ? 'cancelled' : 'failed',
          text: [...new Set(chat())].join(''),
        })),
      redeliver() {
        run.send()
        ping()
      },
      cancel: () => run.cancel(),
      isAsking: () => decision() !== undefined,
      decide: allow => decision()?.choose(allow ? 'Allow once' : 'Deny'),
    }
  }

  return {
    servers: [gateway, mcp],
    env: { ...env, ORGX_MCP_URL: mcp.mcpUrl, ORGX_WORKSPACE_ROOT: '.' },
    credentials: { ORGX_API_KEY: gateway.key },
    rows: settings => [
      { id: 'orgx-mcp', config: { toolCallTimeoutMs: LINK_TIMEOUT_MS } },
      { id: 'orgx-peer', config: { ...settings, presenceIntervalMs: 1000 } },
    ],
    async prepare(dsh) {
      const { code, stderr } = await signInToOrgx(dsh, mcp)
      if (code !== 0) throw new Error(`The sign-in to OrgX failed:\n${stderr}`)
    },
    canSend: () => gateway.socket !== undefined,
    open: dsh => title => {
      // Runs in one directory take turns.
      const repo_path = mkdtempSync(join(dsh.workspace, 'repo-'))
      return orderOf(gateway.dispatch(title, { repo_path, initiative_id: randomUUID() }))
    },
    toolCall: ({ name }) => calls('mcp__orgx__orgx_search', { query: name }),
    expireToken() {
      mcp.oauth.expireAccessTokens()
      keys.push((gateway.key = `oxk_${randomUUID().replaceAll('-', '')}`))
      return () => ({ ORGX_API_KEY: gateway.key })
    },
    secrets: () => [
      ...keys,
      ...mcp.oauth.accessTokens.keys(),
      ...mcp.oauth.grants.flatMap(grant => Object.values(grant.refreshTokens)),
    ],
    received: () => JSON.stringify([[...gateway.runs.values()], gateway.heartbeats, mcp.toolCalls]),
    complaints: () => gateway.violations,
  }
}
