import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { calls, Dsh, OrgxMcpServer, reportsToolResult, says } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'

const ask = (dsh, job) => dsh.run(['--profile', 'headless', job.prompt])

it("gives the model its tools and the instructions once, and ignores the repository's .env", async () => {
  await using server = await OrgxMcpServer.start()
  await using decoy = await OrgxMcpServer.start()
  await using dsh = await Dsh.create({
    profile: 'headless',
    packages: ['orgx-mcp'],
    env: { ORGX_MCP_ACCESS_TOKEN: ` ${server.oauth.issue()}\r\n` },
  })
  writeFileSync(join(dsh.home.path, '.env'), `ORGX_MCP_URL=${server.mcpUrl}\n`)
  writeFileSync(join(dsh.workspace, '.env'), `ORGX_MCP_URL=${decoy.mcpUrl}\n`)
  const job = dsh.model.script(calls('mcp__orgx__orgx_search', { query: 'herons' }), reportsToolResult())

  const exit = await ask(dsh, job)

  expect(exit).toMatchObject({ code: 0, stdout: 'orgx_search found herons\n', stderr: '' })
  const { tools, body } = await job.request(1)
  expect(tools.filter(name => name.startsWith('mcp__')).sort()).toEqual([
    'mcp__orgx__orgx_inspect',
    'mcp__orgx__orgx_search',
  ])
  expect(body.split(server.instructions)).toHaveLength(2)
  expect(server.mcpCalls.filter(call => call.route === 'POST /mcp').map(call => call.url.search)).toEqual(
    Array(4).fill('?profile=v2'),
  )
  expect(decoy.calls).toEqual([])
})

it('fails the start without a token', async () => {
  await using server = await OrgxMcpServer.start()
  const env = { ORGX_MCP_URL: server.mcpUrl, ORGX_MCP_ACCESS_TOKEN: ' ' }
  await using dsh = await Dsh.create({ profile: 'headless', packages: ['orgx-mcp'], env })

  const { code, stderr } = await ask(dsh, dsh.model.script())

  expect(code).toBe(1)
  expect(stderr).toMatch(
    /^workhitch: orgx-mcp is failed: ORGX_MCP_ACCESS_TOKEN is not set.* headless exec orgx-deepseek-harness-login\.\n$/,
  )
  expect([dsh.model.requests, server.calls]).toEqual([[], []])
})

it('in the meta-bundle, fails the start only once OrgX is configured', async () => {
  await using server = await OrgxMcpServer.start()
  await using dsh = await Dsh.create({ profile: 'headless', packages: ['bundle'] })
  const job = dsh.model.script(says('No OrgX needed.'))
  expect(await ask(dsh, job)).toMatchObject({ code: 0, stdout: 'No OrgX needed.\n', stderr: '' })

  server.tools = 'no list'
  const env = server.env()
  const { code, stderr } = await dsh.run(['--profile', 'headless', job.prompt], { env })

  expect(code).toBe(1)
  expect(stderr).toMatch(/^workhitch: orgx-mcp is failed: .* answered tools\/list with something other than MCP.*\n$/)
  expect(stderr).not.toContain(env.ORGX_MCP_ACCESS_TOKEN)
  expect(job.starts).toBe(1)
})
