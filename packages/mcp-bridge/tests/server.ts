// An MCP server built on the reference SDK, behind a front that can fail, with a token check and scripted refusals.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { FaultFront } from '@workhitch/dsh-testkit'

export const tool = (name, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more })

export async function startServer({ enableJsonResponse = false } = {}) {
  const faults = new FaultFront()
  const state = {
    faults,
    url: undefined,
    token: 'first-secret-token',
    tools: [tool('echo'), tool('wait')],
    sessions: new Map(),
    lostStatus: 404,
    refusals: [],
    requestTimesMs: [],
    calls: [],
    async [Symbol.asyncDispose]() {
      await faults[Symbol.asyncDispose]()
      http.close().closeAllConnections()
    },
  }

  async function openSession() {
    const server = new Server(
      { name: 'test', version: '1' },
      { capabilities: { tools: {} }, instructions: 'Be brief.' },
    )
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
      params?.cursor ? { tools: state.tools.slice(1) } : { tools: state.tools.slice(0, 1), nextCursor: 'rest' },
    )
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
      state.calls.push({ ...params, signal })
      if (params.name === 'wait') await once(signal, 'abort')
      return { content: [{ type: 'text', text: params.arguments.text ?? '' }] }
    })
    const transport = new StreamableHTTPServerTransport({
      enableJsonResponse,
      sessionIdGenerator: randomUUID,
      onsessioninitialized: id => state.sessions.set(id, { server, transport }),
      onsessionclosed: id => state.sessions.delete(id),
    })
    await server.connect(transport)
    return { transport }
  }

  async function serve(request, response) {
    state.requestTimesMs.push(performance.now())
    const { authorization, 'mcp-session-id': id } = request.headers
    const refusal = state.refusals.shift()
    if (refusal) return response.writeHead(refusal.status, refusal.headers).end()
    if (authorization !== `Bearer ${state.token}`) return response.writeHead(401).end(`bad token: ${authorization}`)
    const session = id ? state.sessions.get(id) : await openSession()
    if (!session) return response.writeHead(state.lostStatus).end()
    await session.transport.handleRequest(request, response)
  }

  const http = createServer((request, response) => void serve(request, response))
  await once(http.listen(0, '127.0.0.1'), 'listening')
  await faults.listen(http.address().port)
  state.url = new URL(`http://127.0.0.1:${faults.port}/mcp`)
  return state
}
