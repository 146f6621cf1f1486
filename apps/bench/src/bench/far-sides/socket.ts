// The far side of bare DSH: lines of JSON, through the same kind of relay that stands before every stand-in.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { FaultFront, until } from '@workhitch/dsh-testkit'
import type { Reply, Request, ToolSchema } from '../plugins/bare.ts'
import type { FarSide } from './far-side.ts'

export interface BareSide extends FarSide {
  port: number
  /** Disposes of the agents of all conversations so far, and adds the tools that DSH lacks. */
  reset(tools?: ToolSchema[]): Promise<void>
}

export async function socket(): Promise<BareSide> {
  const listeners = new Map<string, (answer: string) => void>()
  let client: Socket | undefined
  const server = createServer({ noDelay: true }, accepted => {
    client = accepted
    createInterface(accepted)
      // The worker is killed at the end.
      .on('error', () => {})
      .on('line', line => {
        const { conversation, text } = JSON.parse(line) as Reply
        listeners.get(conversation)?.(text)
      })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const front = new FaultFront()
  await front.listen((server.address() as AddressInfo).port)

  function send(request: Request, onReply: (answer: string) => void): void {
    listeners.set(request.conversation, onReply)
    client?.write(`${JSON.stringify(request)}\n`)
  }

  return {
    name: 'bare DSH',
    links: [],
    env: {},
    hasFollowUps: true,
    port: front.port,
    open(directory) {
      const conversation = randomUUID()
      return { say: (text, onEnding) => send({ conversation, text, directory }, onEnding) }
    },
    async reset(tools) {
      await until('bare DSH to connect', () => client)
      let isReleased = false
      send({ conversation: 'all', tools }, () => (isReleased = true))
      await until('bare DSH to release its agents', () => isReleased)
    },
    async [Symbol.asyncDispose]() {
      await front[Symbol.asyncDispose]()
      await server[Symbol.asyncDispose]()
    },
  }
}
