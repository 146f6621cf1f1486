// Loopback servers that last for one test.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'
import { Egress } from '../src/net.ts'

export const TOKEN = 'oxk_0123456789'

/** Resolves with the server's URL. `listeners` maps the server's events to their handlers. */
export async function serve(listeners) {
  const server = createServer()
  const sockets = []
  server.on('connection', socket => sockets.push(socket.on('error', () => {})))
  for (const [event, listener] of Object.entries(listeners)) server.on(event, listener)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy()
    server.close()
  })
  return new URL(`http://127.0.0.1:${server.address().port}/`)
}

/** No name resolves unless the test says so. */
export function egressTo(url, { variables = {}, ...options } = {}) {
  const resolve = name => Promise.reject(new Error(`ENOTFOUND ${name}`))
  return new Egress({ endpoints: [url], variable: name => variables[name], resolve, ...options })
}

export const socketOptions = options => ({
  signal: new AbortController().signal,
  timeoutMs: 60_000,
  pingIntervalMs: 60_000,
  maxMessageBytes: 4_000_000,
  ...options,
})
