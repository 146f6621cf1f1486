// A command's end of the control channel. It runs outside DSH.
import { existsSync, readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { json } from 'node:stream/consumers'
import { isAlive } from '@workhitch/dsh-host/is-alive'
import { withDeadline } from '@workhitch/dsh-link'
import { isJournalHeld } from '../journal/lock.ts'
import { Problem } from '../problem.ts'
import { type ControlReply, type ControlRequest, type Ticket, ticketHolders, ticketPath } from './control-protocol.ts'
import type { Operator, Status } from './model.ts'

const TIMEOUT_MS = 10_000

export class RunningWorker {
  readonly pid: number
  readonly #path: string

  constructor(folder: string, pid: number) {
    this.pid = pid
    this.#path = ticketPath(folder, pid)
  }

  /** A process that has ended in good order has taken its ticket along. */
  get hasLeft(): boolean {
    return !existsSync(this.#path)
  }

  get hasDied(): boolean {
    return !isAlive(this.pid) && !this.hasLeft
  }

  async call<Method extends keyof Operator>(
    method: Method,
    ...args: Parameters<Operator[Method]>
  ): Promise<ReturnType<Operator[Method]>> {
    const { result, error } = await withDeadline({ from: 'its control port', timeoutMs: TIMEOUT_MS }, signal =>
      this.#exchange(method, args, signal),
    ).catch((cause: unknown) => {
      throw silence(this.pid, cause)
    })
    if (error !== undefined) throw new Error(error)
    return result as ReturnType<Operator[Method]>
  }

  async #exchange(method: keyof Operator, args: unknown[], signal: AbortSignal): Promise<ControlReply> {
    const { port, key, seal } = JSON.parse(readFileSync(this.#path, 'utf8')) as Ticket
    const socket = connect({ port, host: '127.0.0.1', signal })
    socket.write(`${JSON.stringify({ key, method, args } satisfies ControlRequest)}\n`)
    const reply = (await json(socket)) as ControlReply
    if (reply.seal !== seal) throw new Error('another program has its port')
    return reply
  }
}

/** The process that takes this profile's work, else one that is up and takes none, else nothing. */
export async function findWorker(folder: string): Promise<{ worker: RunningWorker; status: Status } | undefined> {
  const workers = (existsSync(folder) ? ticketHolders(folder) : []).map(pid => new RunningWorker(folder, pid))
  const attempts = await Promise.allSettled(
    workers.map(async worker => ({ worker, status: await worker.call('status') })),
  )
  const answered = attempts.flatMap(attempt => (attempt.status === 'fulfilled' ? attempt.value : []))
  const working = answered.find(({ status }) => status.state !== 'idle')
  const silent = attempts.find(attempt => attempt.status === 'rejected')
  // Only the journal's lock tells the ticket of a crashed worker from that of a frozen one.
  if (!working && silent && isJournalHeld(folder)) throw silent.reason
  return working ?? answered[0]
}

function silence(pid: number, cause: unknown): Problem {
  const remedy = 'Run this command on the machine or in the container of the worker; if it hangs, restart it'
  return new Problem(`the worker (process ${pid}) does not answer`, remedy, { cause })
}
