// Sends a run's frames in the order that the gateway needs. It acknowledges none, so a pong stands in for that.
import type { Ending, RunEvent, Undeliverable } from '@workhitch/dsh-core'
import { withAnySignal } from '@workhitch/dsh-link'
import type { LiveSocket } from '@workhitch/dsh-link/net'
import type { Connection } from './connection.ts'
import { NOT_OURS } from './dispatch.ts'
import {
  closingFrames,
  completedFrame,
  failedFrame,
  progressFrame,
  receiptOf,
  resultOf,
  startedFrame,
} from './frames.ts'
import type { Gateway } from './gateway.ts'
import type { OrgxNetwork, OrgxRun } from './run-data.ts'

/** Past this backlog, live steps are dropped. */
const MAX_BUFFERED_BYTES = 1024 * 1024
const PONG_PATIENCE_MS = 2000

export class Reports {
  readonly #network: OrgxNetwork
  readonly #gateway: Gateway
  readonly #connection: Connection
  readonly #socketPatienceMs: number
  /** Runs whose `task.started` is not known to have arrived. */
  readonly #unannounced = new Map<string, OrgxRun>()
  readonly #firstResponses = new Map<string, number>()

  constructor(network: OrgxNetwork, gateway: Gateway, connection: Connection, socketPatienceMs: number) {
    this.#network = network
    this.#gateway = gateway
    this.#connection = connection
    this.#socketPatienceMs = socketPatienceMs
  }

  onRunEvent(run: OrgxRun, event: RunEvent): void {
    const { socket } = this.#connection
    const isOutput = event.type === 'text' || event.type === 'tool-call'
    if (isOutput && !this.#firstResponses.has(run.id)) this.#firstResponses.set(run.id, Date.now())
    if (event.type === 'started') this.#announce(run, socket)
    const frame = progressFrame(run, event)
    if (frame && socket && socket.bufferedBytes < MAX_BUFFERED_BYTES) socket.send(JSON.stringify(frame))
  }

  onSocket(socket: LiveSocket): void {
    for (const run of this.#unannounced.values()) this.#announce(run, socket)
  }

  async deliver(run: OrgxRun, ending: Ending, signal: AbortSignal): Promise<void | Undeliverable> {
    if (ending.state === 'failed' && ending.failure.code === NOT_OURS) {
      return sendConfirmed(await this.#connection.whenOpen(signal), [failedFrame(run, ending.failure.message)])
    }
    const result = resultOf(run, ending, this.#firstResponses.get(run.id))
    const completion = JSON.stringify(completedFrame(run, result))
    const postReceipt = (): Promise<{ refusal?: string }> =>
      this.#gateway.postReceipt(run.id, receiptOf(result), signal)

    // Steps that follow the receipt may be dropped, so the text goes first. The cursor keeps a retry from repeating it.
    const told = `told:${run.id}`
    if (!this.#network.cursors.get(told)) {
      const socket = await this.#awaitSocket(signal, postReceipt)
      const start = run.startedAtMs === undefined ? [startedFrame(run)] : []
      // Without a pong the text may have to be sent again. Behind a completion, that repeat changes nothing.
      const overdue = setTimeout(() => socket.send(completion), PONG_PATIENCE_MS)
      await sendConfirmed(socket, [...start, ...closingFrames(run, ending)]).finally(() => clearTimeout(overdue))
      this.#network.cursors.jot(told, 'yes')
    }
    const { refusal } = await postReceipt().finally(() => this.#connection.socket?.send(completion))
    this.#network.cursors.jot(told, undefined)
    this.#firstResponses.delete(run.id)
    return refusal ? { setAside: `the gateway refuses the receipt of run ${run.id}: ${refusal}` } : undefined
  }

  /** If the socket stays away while HTTP works, the receipt stops waiting for the text. */
  async #awaitSocket(signal: AbortSignal, postReceipt: () => Promise<unknown>): Promise<LiveSocket> {
    // The time-out would hold on to the run's agent until it fires.
    if (this.#connection.socket) return this.#connection.socket
    const patience = AbortSignal.timeout(this.#socketPatienceMs)
    try {
      return await withAnySignal([signal, patience], any => this.#connection.whenOpen(any))
    } catch (error) {
      if (!patience.aborted) throw error
      await postReceipt()
      return this.#connection.whenOpen(signal)
    }
  }

  #announce(run: OrgxRun, socket: LiveSocket | undefined): void {
    this.#unannounced.set(run.id, run)
    socket?.send(JSON.stringify(startedFrame(run)))
    void socket?.flushed().then(isRead => isRead && this.#unannounced.delete(run.id))
  }
}

async function sendConfirmed(socket: LiveSocket, frames: object[]): Promise<void> {
  for (const frame of frames) socket.send(JSON.stringify(frame))
  if (!(await socket.flushed())) throw new Error('the socket closed before the gateway had read the ending')
}
