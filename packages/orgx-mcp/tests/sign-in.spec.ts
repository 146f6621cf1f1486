// Sign-ins that end before anything is stored, and so need no DSH.
import { OrgxMcpServer } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { signIn } from '../src/index.ts'

const ctx = { reflect: { get() {} } }

it('turns away a callback with another state, and reports that the person declined', async () => {
  await using server = await OrgxMcpServer.start()
  server.oauth.consents = false
  let forged

  const signingIn = signIn(ctx, {
    config: { url: server.url },
    async openBrowser(page) {
      forged = await fetch(`${page.searchParams.get('redirect_uri')}?code=planted&state=guessed`)
      await fetch(page)
    },
  })

  await expect(signingIn).rejects.toThrow('OrgX granted no access (access_denied)')
  expect(forged.status).toBe(404)
  expect(server.calls.map(call => call.route)).not.toContain('POST /token')
})

it('says so when the server has no sign-in', async () => {
  await using server = await OrgxMcpServer.start()
  server.routes.clear()

  await expect(signIn(ctx, { config: { url: server.mcpUrl }, openBrowser() {} })).rejects.toThrow(
    /offers no OAuth sign-in/,
  )
})
