import { once } from 'node:events'
import { inspect } from 'node:util'
import { expect, it } from 'vitest'
import { WebSocketServer } from 'ws'
import { SocketClosed } from '../src/net.ts'
import { egressTo, serve, socketOptions, TOKEN } from './servers.ts'

const protocols = ['work.v1', `bearer.${TOKEN}`]

async function openTo(onPeer, options) {
  const sockets = new WebSocketServer({ noServer: true })
  const accepted = Promise.withResolvers()
  const url = await serve({
    upgrade: (...upgrade) =>
      sockets.handleUpgrade(...upgrade, peer => {
        onPeer(peer)
        accepted.resolve(peer)
      }),
  })
  const socket = await egressTo(url).openSocket(url, socketOptions(options))
  return { socket, peer: await accepted.promise }
}

function textsOf(socket) {
  const texts = []
  socket.onText(utf8 => texts.push(utf8.toString()))
  return texts
}

it('negotiates a subprotocol, misses no early text, and tells how the peer closed', async () => {
  const { socket } = await openTo(
    peer => {
      peer.send('first')
      peer.send(Buffer.from('binary'))
      peer.send('second')
      peer.close(4401, `${TOKEN} is revoked`)
    },
    { protocols },
  )
  await new Promise(resolve => setImmediate(resolve))
  const texts = textsOf(socket)
  expect(socket.protocol).toBe('work.v1')
  expect(await socket.closed).toMatchObject({ code: 4401, reason: '[redacted] is revoked' })
  expect(texts).toEqual(['first', 'second'])
  expect(socket.send('late')).toBe(false)
})

it('reports a refused upgrade with its status, wait and body, but not the token', async () => {
  const url = await serve({
    request: (request, response) =>
      response.writeHead(409, { 'retry-after': '2' }).end(`no ${request.headers['sec-websocket-protocol']} ${TOKEN}`),
  })
  const opening = egressTo(url).openSocket(url, socketOptions({ protocols }))
  const error = await opening.catch(thrown => thrown)
  expect(error).toMatchObject({ status: 409, retryAfterMs: 2000, body: 'no work.v1,[redacted] [redacted]' })
  expect(inspect(error, { depth: 9 })).not.toContain(TOKEN)
})

it('gives up on an upgrade that is never answered', async () => {
  const url = await serve({ upgrade: () => {} })
  await expect(egressTo(url).openSocket(url, socketOptions({ timeoutMs: 100 }))).rejects.toThrow('no answer from')
})

it('sends a long message whole, with pings inside it', async () => {
  const { socket, peer } = await openTo(() => {})
  let pings = 0
  peer.on('ping', () => pings++)
  const message = '长'.repeat(1_000_000)
  socket.send(message)
  const [received, isBinary] = await once(peer, 'message')
  expect([received.toString() === message, isBinary, pings]).toEqual([true, false, 11])
  await socket.close()
})

it('pings, stays up on the pongs, and cuts off a peer that goes mute', async () => {
  const { socket, peer } = await openTo(() => {}, { pingIntervalMs: 100, timeoutMs: 2000 })
  textsOf(socket)
  for (let pings = 0; pings < 25; pings++) await once(peer, 'ping')
  peer.pause()
  expect((await socket.closed).message).toMatch(/has been silent for 2.1 s/)
})

it('closes on its signal, even if the peer ignores the closing handshake', async () => {
  const controller = new AbortController()
  const { socket } = await openTo(peer => peer.pause(), { signal: controller.signal })
  controller.abort()
  expect(await socket.closed).toMatchObject({ code: 1006 })
})

it("does not take its own size limit for the peer's", async () => {
  const { socket } = await openTo(peer => peer.send('x'.repeat(11)), { maxMessageBytes: 10 })
  const texts = textsOf(socket)
  expect(await socket.closed).not.toBeInstanceOf(SocketClosed)
  expect(texts).toEqual([])
})

it('ends the socket, not the process, when its listener throws', async () => {
  const { socket } = await openTo(peer => peer.send('hello'))
  socket.onText(() => {
    throw new Error('slip')
  })
  expect((await socket.closed).cause).toEqual(new Error('slip'))
})
