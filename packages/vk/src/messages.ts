// Sends text to a peer. Each piece has a `random_id` that is the same on every attempt, so VK drops a repeat.
import { hash } from 'node:crypto'
import type { Cursors, Delivery, Undeliverable } from '@workhitch/dsh-core'
import { piecesOf } from '@workhitch/dsh-kit'
import * as z from 'zod'
import { type Api, VkRefusal } from './api.ts'

/** VK's limit is 9000, in a unit that it does not name. This many fit even as bytes of Cyrillic. */
const MAX_LENGTH = 4096
/** More would flood the chat, and VK knows a `random_id` only among the last hundred messages. */
export const MAX_PIECES = 50
/** The peer or the message is at fault, and no retry would help. */
const FINAL_CODES = [18, 100, 113, 900, 901, 902, 911, 912, 914, 917, 932, 936]

export interface Outgoing {
  /** Names this text for good. */
  key: string
  peer: string
  pieces: string[]
  /** Goes with the last piece. */
  keyboard?: object
}

export function split(text: string): string[] {
  return [...piecesOf(text, MAX_LENGTH)].filter(piece => piece.trim())
}

export function outgoingOf(delivery: Delivery<null, string>): Outgoing {
  const pieces = split(textOf(delivery))
  if (pieces.length > MAX_PIECES) {
    pieces.splice(MAX_PIECES, Infinity, "⚠ The answer is too long for VK. All of it is in the worker's DSH session.")
  }
  // A new journal counts its entries from 1 again.
  return { key: `${delivery.createdAtMs}-${delivery.id}`, peer: delivery.conversation, pieces }
}

export async function send(
  api: Api,
  cursors: Cursors,
  { key, peer, pieces, keyboard }: Outgoing,
  signal: AbortSignal,
): Promise<void | Undeliverable> {
  // VK forgets a `random_id` after an hour, and an outage between two pieces may last longer.
  const progress = `sent:${peer}`
  const [lastKey, sent] = cursors.get(progress)?.split(' ') ?? []
  try {
    for (let index = lastKey === key ? Number(sent) : 0; index < pieces.length; index++) {
      const buttons = index === pieces.length - 1 ? JSON.stringify(keyboard) : undefined
      const random_id = hash('sha256', `${key} ${index}`, 'buffer').readUInt32BE() >>> 1 || 1
      const params = { peer_id: peer, random_id, message: pieces[index], keyboard: buttons }
      await api.call('community', 'messages.send', params, z.number(), signal)
      if (pieces.length > 1) cursors.set(progress, `${key} ${index + 1}`)
    }
  } catch (error) {
    if (error instanceof VkRefusal && FINAL_CODES.includes(error.code)) return { setAside: error.message }
    throw error
  }
}

function textOf(delivery: Delivery<null, string>): string {
  if (delivery.kind === 'message') return `⚠ ${delivery.message}`
  const { ending, run } = delivery
  if (ending.state !== 'completed') return `⚠ ${ending.failure.message}`
  if (ending.stopReason === 'max-tokens')
    return `${ending.text}\n\n⚠ The model stopped at its length limit. Ask for the rest.`
  return ending.text.trim() || (run.origin === 'network' ? '⚠ The agent finished without a word.' : '')
}
