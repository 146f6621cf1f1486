// Any local process can reach this port, a remote run's shell included. So it only reads, and tells no one's text:
// no title, cause or id but those of the operator's own rows.
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Context } from '@deepseek-ai/cordis'
import type { Status } from '@workhitch/dsh-core'
import type { Attempt } from '@workhitch/dsh-link'
import { Metrics } from './metrics.ts'

const ADDRESS = '127.0.0.1'
/** A web page can point a name of its own at loopback, but cannot make a browser send one of these. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

interface Reply {
  code: number
  body: string
  type?: string
}

/** Serves until the attempt is aborted. */
export async function serveMonitor(ctx: Context, port: number, attempt: Attempt): Promise<void> {
  const { operator } = ctx.workhitch
  const metrics = new Metrics()

  async function replyTo({ method, url, headers }: IncomingMessage): Promise<Reply> {
    if (!LOCAL_HOST.test(headers.host ?? '') || headers.origin) return { code: 403, body: 'Local programs only.\n' }
    if (method !== 'GET' && method !== 'HEAD') return { code: 405, body: 'This port only reads.\n' }
    const path = url?.split('?')[0]
    if (path === '/healthz') return healthOf(operator.status())
    if (path === '/metrics')
      return { code: 200, body: await metrics.text(operator.status()), type: metrics.contentType }
    return { code: 404, body: 'There are only /healthz and /metrics.\n' }
  }

  const server = createServer((request, response) => {
    void replyTo(request)
      .catch((): Reply => ({ code: 500, body: 'The status could not be read.\n' }))
      .then(({ code, body, type = 'text/plain' }) => {
        response.writeHead(code, { 'content-type': type, 'cache-control': 'no-store', allow: 'GET, HEAD' }).end(body)
      })
  })
  const stopCounting = ctx.on('workhitch/run-event', (run, event) => {
    if (event.type === 'ended') metrics.count(run, event.ending)
  })
  try {
    await once(server.listen(port, ADDRESS), 'listening')
    const origin = `http://${ADDRESS}:${(server.address() as AddressInfo).port}`
    attempt.ready({ cause: `serving ${origin}/healthz and /metrics` })
    await once(server, 'close', { signal: attempt.signal })
  } finally {
    stopCounting()
    const closed = new Promise(resolve => server.close(resolve))
    server.closeAllConnections()
    await closed
  }
}

function healthOf({ isHealthy, state, networks }: Status): Reply {
  const links = Object.fromEntries(networks.map(({ id, link }) => [id, link.state]))
  return { code: isHealthy ? 200 : 503, body: JSON.stringify({ isHealthy, state, links }), type: 'application/json' }
}
