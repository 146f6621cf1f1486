import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { inspect } from 'node:util'
import { describe, expect, it } from 'vitest'
import { WebSocketServer } from 'ws'
import { egressTo, serve, socketOptions, TOKEN } from './servers.ts'

const patient = { timeoutMs: 60_000 }
const echo = (request, response) =>
  void text(request).then(body => response.end(JSON.stringify({ url: request.url, ...request.headers, body })))

describe('requests', () => {
  it('connects to the screened address and keeps the name for the server', async () => {
    const url = await serve({ request: echo })
    const named = new URL(`http://lan.test:${url.port}/a?b=1`)
    const resolve = async () => ['127.0.0.1']
    await expect(egressTo(named, { resolve }).json(named, patient)).rejects.toThrow('not a public address')
    const allowed = egressTo(named, { resolve, allowedRanges: ['127.0.0.1'] })
    expect(await allowed.json(named, patient)).toMatchObject({ url: '/a?b=1', host: named.host })
  })

  it('sends text and multipart bodies', async () => {
    const url = await serve({ request: echo })
    const form = new FormData()
    form.set('photo', new Blob(['pixels']), 'a.png')
    const post = body => egressTo(url).json(url, { ...patient, method: 'POST', body })
    expect(await post('你好')).toMatchObject({ body: '你好', 'content-length': '6' })
    expect(await post(form)).toMatchObject({
      'content-type': expect.stringContaining('multipart/form-data; boundary='),
      body: expect.stringContaining('pixels'),
    })
  })

  it.each(['cancel', 'abort'])('streams an answer that has not ended, and hangs up on %s', async how => {
    const hungUp = Promise.withResolvers()
    const url = await serve({
      request(_request, response) {
        response.on('close', hungUp.resolve)
        response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n')
      },
    })
    const controller = new AbortController()
    const { fetch } = egressTo(url)
    const response = await fetch(url, { signal: controller.signal })
    expect(response.headers.get('content-type')).toBe('text/event-stream')
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
    expect((await reader.read()).value).toBe('data: 1\n\n')
    if (how === 'cancel') await reader.cancel()
    else {
      controller.abort()
      await expect(reader.read()).rejects.toThrow('aborted')
    }
    await hungUp.promise
  })

  it('follows redirects only when asked, screens each, and leaves the credentials behind', async () => {
    const url = await serve({
      request(request, response) {
        const location = { '/moved': '/here', '/loop': '/loop', '/inward': 'http://inner.test/' }[request.url]
        if (location) response.writeHead(302, { location }).end()
        else echo(request, response)
      },
    })
    // A name that resolves to loopback is refused, and would reach nothing but this machine if it were not.
    const egress = egressTo(url, { resolve: async () => ['127.0.0.1'] })
    const following = { ...patient, maxRedirects: 3, headers: { authorization: `Bearer ${TOKEN}` } }
    await expect(egress.read(`${url}moved`, patient)).rejects.toMatchObject({ status: 302 })
    const seen = await egress.json(`${url}moved`, following)
    expect(seen.url).toBe('/here')
    expect(seen).not.toHaveProperty('authorization')
    await expect(egress.read(`${url}loop`, following)).rejects.toMatchObject({ status: 302 })
    await expect(egress.read(`${url}inward`, following)).rejects.toThrow('inner.test resolves to 127.0.0.1')
  })

  it.each([{}, { 'content-length': 1e9 }])('stops reading a body past the limit, with headers %j', async headers => {
    const url = await serve({ request: (_request, response) => response.writeHead(200, headers).write('x'.repeat(11)) })
    await expect(egressTo(url).read(url, { ...patient, maxBytes: 10 })).rejects.toThrow('limit of 10 bytes')
  })

  it.each([
    ['never answers', () => {}],
    ['stalls in the body', (_request, response) => response.write('{')],
  ])('gives up on a server that %s', async (_, request) => {
    const url = await serve({ request })
    await expect(egressTo(url).json(url, { timeoutMs: 100 })).rejects.toThrow(`no answer from ${url.host} within 0.1 s`)
  })

  it.each([
    'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf',
    'HTTP/1.1 999 Odd\r\n\r\n',
    'HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n',
    'rubbish',
  ])('fails at once on the answer %j', async answer => {
    const url = await serve({ request: request => request.socket.end(answer) })
    await expect(egressTo(url).read(url, patient)).rejects.toThrow(/aborted|unknown HTTP status|closed before|Parse/)
  })

  it('keeps tokens out of every error, also where the server echoes them', async () => {
    const url = await serve({
      request(request, response) {
        const status = request.url.startsWith('/text') ? 200 : 429
        response.writeHead(status, { 'retry-after': '7' }).end(`${TOKEN} is bad: ${request.url}`)
      },
    })
    const egress = egressTo(url)
    const errorOf = (address, options) => egress.json(address, { ...patient, ...options }).catch(error => error)
    const errors = await Promise.all([
      errorOf(`${url}?token=${TOKEN}`),
      errorOf(url, { headers: { Authorization: `Bearer ${TOKEN}` } }),
      errorOf(url, { method: 'POST', body: new URLSearchParams({ access_token: TOKEN }) }),
      errorOf(`${url}${TOKEN}`, { secrets: [TOKEN] }),
      errorOf(url, { headers: { authorization: `Bearer ${TOKEN}\nmore` } }),
      errorOf(`${url}text?token=${TOKEN}`),
      errorOf(`http://ada:${TOKEN}@${url.host}/`),
      errorOf(`not a URL?token=${TOKEN}`),
    ])
    expect(errors[0]).toMatchObject({ status: 429, retryAfterMs: 7000, body: '[redacted] is bad: /?token=[redacted]' })
    for (const error of errors) expect(error).toBeInstanceOf(Error)
    expect(inspect(errors, { depth: 9 })).not.toContain(TOKEN)
  })
})

describe('through a proxy', () => {
  const FAR = new URL('http://far.test:8080/')

  it('tunnels requests and sockets, and shows its password to the proxy alone', async () => {
    const sockets = new WebSocketServer({ noServer: true })
    const server = await serve({ request: echo, upgrade: (...upgrade) => sockets.handleUpgrade(...upgrade, () => {}) })
    const asked = []
    const proxy = await serve({
      connect(request, client) {
        asked.push([request.url, atob(request.headers['proxy-authorization'].slice(6))])
        client.write('HTTP/1.1 200 OK\r\n\r\n')
        client.pipe(connect(server.port, '127.0.0.1').on('error', () => {})).pipe(client)
      },
    })
    const egress = egressTo(FAR, { variables: { HTTP_PROXY: `ada:p%40ss@${proxy.host}` } })
    const seen = await egress.json(FAR, patient)
    await (await egress.openSocket(FAR, socketOptions())).close()
    expect(seen.host).toBe('far.test:8080')
    expect(seen).not.toHaveProperty('proxy-authorization')
    expect(asked).toEqual(Array(2).fill(['far.test:8080', 'ada:p@ss']))
  })

  it('speaks TLS in the tunnel to an https server, even with stack traces turned off', async () => {
    const firstBytes = []
    const proxy = await serve({
      connect(_request, client) {
        client.write('HTTP/1.1 200 OK\r\n\r\n')
        client.once('data', hello => (firstBytes.push(hello[0]), client.destroy()))
      },
    })
    const secure = new URL('https://far.test/')
    const egress = egressTo(secure, { variables: { HTTPS_PROXY: proxy.href } })
    const { stackTraceLimit } = Error
    Error.stackTraceLimit = 0
    await Promise.allSettled([egress.read(secure, patient), egress.openSocket(secure, socketOptions())])
    Error.stackTraceLimit = stackTraceLimit
    const TLS_HANDSHAKE = 0x16
    expect(firstBytes).toEqual([TLS_HANDSHAKE, TLS_HANDSHAKE])
  })

  it("does not take the proxy's refusal for the server's", async () => {
    const proxy = await serve({ connect: (_request, client) => client.end('HTTP/1.1 403 Forbidden\r\n\r\n') })
    const egress = egressTo(FAR, { variables: { HTTP_PROXY: proxy.href } })
    const refusal = `the proxy ${proxy.host} refused the connection with HTTP 403`
    await expect(egress.read(FAR, patient)).rejects.toThrow(refusal)
    await expect(egress.openSocket(FAR, socketOptions())).rejects.toThrow(refusal)
  })

  it('hangs up on a proxy that stalls', async () => {
    const controller = new AbortController()
    const hungUp = Promise.withResolvers()
    const proxy = await serve({
      connect(_request, client) {
        client.resume().on('end', hungUp.resolve)
        controller.abort(new Error('stopped'))
      },
    })
    const egress = egressTo(FAR, { variables: { HTTP_PROXY: proxy.href } })
    await expect(egress.openSocket(FAR, socketOptions({ signal: controller.signal }))).rejects.toThrow('stopped')
    await hungUp.promise
  })
})
