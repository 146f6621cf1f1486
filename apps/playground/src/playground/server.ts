// The page and its API. They drive a real shell, so only this machine's holder of the printed address gets in.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import { serveStatic } from '@hono/node-server/serve-static'
import { Hono, type MiddlewareHandler } from 'hono'
import { bearerAuth } from 'hono/bearer-auth'
import { bodyLimit } from 'hono/body-limit'
import { secureHeaders } from 'hono/secure-headers'
import { Action, type Stage } from './stage.ts'

const LOOPBACK = '127.0.0.1'
/** Any port, so that the page can be forwarded over SSH. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost):\d+$/
const PAGE_FOLDER = join(import.meta.dirname, '../../page')
const MAX_ACTION_BYTES = 1024 * 1024
const CONTENT_POLICY = {
  defaultSrc: ["'self'"],
  baseUri: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
}

export interface ServedPage extends AsyncDisposable {
  /** The token is its fragment, which a browser sends nowhere. */
  url: string
  /** Leads there once. Other users can read the command line that opens a browser. */
  singleUseUrl: string
}

const newSecret = (): string => randomBytes(24).toString('base64url')

export async function servePage(stage: Stage): Promise<ServedPage> {
  const token = newSecret()
  const ticket = newSecret()
  const listener = getRequestListener(appFor(stage, token, ticket).fetch, { overrideGlobalObjects: false })
  const server = createServer((request, response) => void listener(request, response))
  await once(server.listen(0, LOOPBACK), 'listening')
  const origin = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`
  return {
    url: `${origin}/#${token}`,
    singleUseUrl: `${origin}/enter/${ticket}`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections()
    },
  }
}

function appFor(stage: Stage, token: string, ticket: string): Hono {
  const tickets = new Set([ticket])
  const app = new Hono()
  app.use(secureHeaders({ contentSecurityPolicy: CONTENT_POLICY, strictTransportSecurity: false }), ownOriginOnly)
  app.get('/enter/:ticket', c => c.redirect(tickets.delete(c.req.param('ticket')) ? `/#${token}` : '/'))
  app.use('/api/*', bearerAuth({ token }))
  app.get('/api/view', c => c.json(stage.view()))
  app.post(
    '/api/actions',
    bodyLimit({ maxSize: MAX_ACTION_BYTES, onError: c => c.text('That is more than 1 MiB. Send less.', 413) }),
    async c => {
      const { data, error } = Action.safeParse(await c.req.json().catch(() => undefined))
      if (error) return c.text(error.issues.map(issue => issue.message).join(' '), 400)
      return stage.perform(data).then(
        () => c.body(null, 204),
        (refusal: Error) => c.text(refusal.message, 409),
      )
    },
  )
  return app.use(serveStatic({ root: PAGE_FOLDER }))
}

/** Another site can reach loopback under a name of its own, or by a request from its page. */
const ownOriginOnly: MiddlewareHandler = async (c, next) => {
  const { host = '', origin = `http://${host}` } = c.req.header()
  if (!LOCAL_HOST.test(host) || origin !== `http://${host}`) return c.text('Open the address that was printed.', 403)
  return next()
}
