// The loopback address to which the browser brings the authorization code.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'

const PATH = '/oauth/callback'

export class Callback {
  /** Only the browser that was sent to sign in knows it. */
  readonly state = randomUUID()
  readonly #answer = Promise.withResolvers<URLSearchParams>()
  readonly #server = createServer((request, response) => this.#receive(request, response))

  /** Resolves with the redirect URL. */
  async listen(port: number): Promise<string> {
    await once(this.#server.listen(port, '127.0.0.1'), 'listening')
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}${PATH}`
  }

  async code(): Promise<string> {
    const query = await this.#answer.promise
    const code = query.get('code')
    if (!code) throw new Error(`OrgX granted no access (${query.get('error_description') ?? query.get('error')})`)
    return code
  }

  close(): void {
    this.#server.close().closeAllConnections()
  }

  #receive({ url = '' }: IncomingMessage, response: ServerResponse): void {
    const asked = URL.parse(url, 'http://127.0.0.1')
    const plainText = { 'content-type': 'text/plain; charset=utf-8' }
    if (asked?.pathname !== PATH || asked.searchParams.get('state') !== this.state) {
      return void response.writeHead(404, plainText).end('This is not the sign-in that Workhitch is waiting for.')
    }
    response.on('close', () => this.#answer.resolve(asked.searchParams))
    response.writeHead(200, plainText).end('You can close this page. The terminal shows how the sign-in ended.')
  }
}
