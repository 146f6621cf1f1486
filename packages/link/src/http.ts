// `fetch` on Node's own HTTP client, which takes the same agents and pinned addresses as a WebSocket does.
// Importing undici for this would replace the global dispatcher, and with it the route of DSH's model calls.
import http from 'node:http'
import https from 'node:https'
import type { LookupFunction } from 'node:net'
import { LinkError } from './link-error.ts'

/** How a connection reaches its screened destination. */
export interface Route {
  agent: http.Agent
  lookup?: LookupFunction
}

export type Outgoing = { url: URL; headers: Headers } & Pick<RequestInit, 'method' | 'body'>

const BODILESS_STATUSES = new Set([204, 205, 304])

/** Sends one request. A redirect is returned like any other answer. */
export async function send(request: Outgoing, route: Route, signal: AbortSignal | undefined): Promise<Response> {
  const { body, type } = await encoded(request.body)
  const usual = { accept: '*/*', 'user-agent': 'workhitch', ...(type && { 'content-type': type }) }
  const headers = { ...usual, ...Object.fromEntries(request.headers) }
  const client = request.url.protocol === 'https:' ? https : http
  const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const outgoing = client.request(request.url, { ...route, method: request.method, headers, signal }, resolve)
    outgoing.on('error', error => reject(signal?.aborted ? signal.reason : error))
    // Without this an unasked-for 101 would leave the request waiting for ever.
    outgoing.on('close', () => reject(new LinkError('the connection closed before the answer')))
    if (body) outgoing.setHeader('content-length', body.length)
    outgoing.end(body)
  })
  return toResponse(answer)
}

/** Text is most of what is sent, and is spared the way through a stream. */
async function encoded(given: Outgoing['body']): Promise<{ body?: Buffer; type?: string | null }> {
  if (given === undefined || given === null) return {}
  if (typeof given === 'string') return { body: Buffer.from(given), type: 'text/plain;charset=UTF-8' }
  const carrier = new Response(given)
  return { body: Buffer.from(await carrier.arrayBuffer()), type: carrier.headers.get('content-type') }
}

export function toResponse(answer: http.IncomingMessage): Response {
  const status = answer.statusCode ?? 0
  if (status < 200 || status > 599) {
    answer.destroy()
    throw new LinkError(`the server answered with the unknown HTTP status ${status}`)
  }
  const headers = Object.entries(answer.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  )
  if (!BODILESS_STATUSES.has(status)) return new Response(bodyOf(answer), { status, headers })
  answer.resume()
  return new Response(null, { status, headers })
}

/** Pulls, where `Readable.toWeb` pushes: that one can throw outside any promise when data follows a cancel. */
function bodyOf(answer: http.IncomingMessage): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Buffer, void> = answer[Symbol.asyncIterator]()
  return new ReadableStream({
    async pull(controller) {
      const next = await chunks.next()
      if (next.done) controller.close()
      else controller.enqueue(next.value)
    },
    cancel: () => void answer.destroy(),
  })
}

/** The whole body. It stops reading, and throws, as soon as that proves longer than the limit. */
export async function readBody(response: Response, maxBytes: number): Promise<Buffer> {
  const tooLong = (): LinkError => new LinkError(`the answer is longer than the limit of ${maxBytes} bytes`)
  if (Number(response.headers.get('content-length')) > maxBytes) {
    await response.body?.cancel()
    throw tooLong()
  }
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length
    if (bytes > maxBytes) throw tooLong()
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
