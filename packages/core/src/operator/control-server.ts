// The worker's end of the control channel.
import { randomUUID, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { isAlive } from '@workhitch/dsh-host/is-alive'
import { describeError } from '@workhitch/dsh-link'
import type { Surroundings } from '../surroundings.ts'
import { type ControlReply, type ControlRequest, type Ticket, ticketHolders, ticketPath } from './control-protocol.ts'
import type { Operator } from './model.ts'

const MAX_REQUEST_LENGTH = 16 * 1024
const MAX_CONNECTIONS = 64
const IDLE_MS = 10_000

/** Resolves with the function that stops listening. */
export async function serveControl(
  { folder, redactor, reporter }: Surroundings,
  operator: Operator,
): Promise<() => void> {
  const [key, seal] = [randomUUID(), randomUUID()]
  const sockets = new Set<Socket>()
  const path = ticketPath(folder, process.pid)

  function answer({ method, args }: ControlRequest): ControlReply {
    try {
      if (!Object.hasOwn(operator, method)) throw new Error(`This worker does not know "${method}". Restart it.`)
      // JSON has turned each `undefined` into `null`.
      return {
        seal,
        result: Reflect.apply(
          operator[method],
          operator,
          args.map(arg => arg ?? undefined),
        ),
      }
    } catch (error) {
      return { seal, error: describeError(error) }
    }
  }

  const server = createServer(socket => {
    // The oldest gives way, so that idle strangers can neither use up descriptors nor shut the operator out.
    const [oldest] = sockets
    if (oldest && sockets.size >= MAX_CONNECTIONS) sockets.delete(oldest.destroy())
    sockets.add(socket)
    socket.on('close', () => sockets.delete(socket)).on('error', () => {})
    socket.setTimeout(IDLE_MS, () => socket.destroy())
    onFirstLine(socket, line => {
      const request = admitted(line, key)
      if (request) socket.end(JSON.stringify(redactor.json(answer(request))))
      else socket.destroy()
    })
  }).unref()

  function close(): void {
    server.close()
    for (const socket of sockets) socket.destroy()
    rmSync(path, { force: true })
  }

  try {
    await once(server.listen(0, '127.0.0.1'), 'listening')
    server.on('error', error => reporter.fault('accept a control connection', error))
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    for (const pid of ticketHolders(folder)) if (!isAlive(pid)) rmSync(ticketPath(folder, pid), { force: true })
    const ticket: Ticket = { port: (server.address() as AddressInfo).port, key, seal }
    writeFileSync(`${path}.new`, JSON.stringify(ticket), { mode: 0o600 })
    renameSync(`${path}.new`, path)
    return close
  } catch (error) {
    server.close()
    throw error
  }
}

function onFirstLine(socket: Socket, listener: (line: string) => void): void {
  let text = ''
  socket.setEncoding('utf8').on('data', function collect(piece: string) {
    text += piece
    if (text.length > MAX_REQUEST_LENGTH) socket.destroy()
    else if (piece.includes('\n')) {
      socket.off('data', collect)
      listener(text)
    }
  })
}

function admitted(line: string, key: string): ControlRequest | undefined {
  try {
    const request = JSON.parse(line) as ControlRequest
    return typeof request.key === 'string' && timingSafeEqual(Buffer.from(request.key), Buffer.from(key))
      ? request
      : undefined
  } catch {
    return undefined
  }
}
