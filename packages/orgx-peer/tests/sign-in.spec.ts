import { calls, reportsToolResult, signInToOrgx, until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { useWorld } from './world.ts'

const world = useWorld({
  async prepare({ dsh, mcp }) {
    mcp.oauth.accessTokens.clear()
    mcp.oauth.accessTokenSeconds = 2
    await signInToOrgx(dsh, mcp)
    return { ORGX_MCP_ACCESS_TOKEN: undefined }
  },
})

const search = query => calls('mcp__orgx__orgx_search', { query })
const answerTo = async query => (await world.dispatch([search(query), reportsToolResult()]).run.ended()).text

it('goes on taking work across three token expiries, on one session', async () => {
  const { mcp, gateway } = world

  for (const round of [1, 2, 3]) {
    await until(
      'every token to expire',
      () => ![...mcp.oauth.accessTokens.keys()].some(token => mcp.oauth.accepts(token)),
    )
    expect(await answerTo(round)).toBe(`orgx_search found ${round}`)
  }

  expect(mcp.oauth.grants[0].refreshes).toBeGreaterThanOrEqual(3)
  expect(mcp.mcpCalls.filter(call => call.body.includes('"initialize"'))).toHaveLength(1)
  expect(gateway.heartbeats.slice(1).filter(({ metadata }) => !metadata.dispatch_ready)).toEqual([])
})

it('refreshes once, and drops no call, when several runs meet a 401', async () => {
  const { oauth, toolCalls } = world.mcp
  oauth.accessTokenSeconds = 3600
  oauth.expireAccessTokens()
  await answerTo('a token that lasts')
  const { refreshes } = oauth.grants[0]
  toolCalls.length = 0

  oauth.expireAccessTokens()
  const names = ['a', 'b', 'c', 'd']
  const started = names.map(name =>
    world.dispatch([search(name), reportsToolResult()], { repo_path: world.repo(name) }),
  )

  const answers = await Promise.all(started.map(async ({ run }) => (await run.ended()).text))
  expect(answers).toEqual(names.map(name => `orgx_search found ${name}`))
  expect([toolCalls.length, oauth.grants[0].refreshes]).toEqual([4, refreshes + 1])
})

it.for(['restart', 'changeCatalog'])("opens a new session after the server's %s", async change => {
  await world.mcp[change]()

  expect(await answerTo(change)).toBe(`orgx_search found ${change}`)
})

it('masks the tokens of the sign-in in what a run reports', async () => {
  const { accessToken, refreshToken } = JSON.parse(world.dsh.home.readCredentials().ORGX_MCP_GRANT)

  expect(await answerTo(`${accessToken} ${refreshToken}`)).toBe('orgx_search found [redacted] [redacted]')
})
