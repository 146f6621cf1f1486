import { once } from 'node:events'
import type { AddressInfo, Server } from 'node:net'

export const LOOPBACK = '127.0.0.1'

/** Listens on a free loopback port, and returns it. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, LOOPBACK), 'listening')
  return (server.address() as AddressInfo).port
}

export function closeServer(server: Server): Promise<void> {
  return new Promise(resolve => server.close(() => resolve()))
}
