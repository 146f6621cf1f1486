// How a command reaches a running worker: one line of JSON each way, on loopback.
// A remote run can connect there too, but it cannot read the DSH home, where the keys are.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Operator } from './model.ts'

const TICKET_NAME = /^control-(\d+)\.json$/

/** Each process of a profile leaves one in the profile's folder, for as long as it listens. */
export interface Ticket {
  port: number
  /** Admits a request. */
  key: string
  /** Marks a reply. After a crash, anybody may be listening on the port. */
  seal: string
}

export interface ControlRequest {
  key: string
  method: keyof Operator
  args: unknown[]
}

export interface ControlReply {
  seal: string
  result?: unknown
  error?: string
}

export function ticketPath(folder: string, pid: number): string {
  return join(folder, `control-${pid}.json`)
}

/** The process ids that have left a ticket. */
export function ticketHolders(folder: string): number[] {
  return readdirSync(folder).flatMap(name => Number(TICKET_NAME.exec(name)?.[1]) || [])
}
