// An allowed person's message as a run, as the answer to an open question, or as `/stop`.
import type { Network } from '@workhitch/dsh-core'
import type { Asking } from './asking.ts'
import { promptOf } from './prompt.ts'
import type { NewMessage } from './updates.ts'

/** A conversation is a peer, and the outbox also carries plain notices. */
export type VkNetwork = Network<null, string>

export function receive(rowId: string, network: VkNetwork, asking: Asking, update: NewMessage): void {
  const { event_id: id, group_id, object } = update
  const { peer_id, from_id, conversation_message_id: number, action } = object.message
  const conversation = String(peer_id)
  // A command or an answer leaves no run by which to know its duplicate. But a peer's messages come in order.
  const lastWithoutRun = `taken:${group_id}:${conversation}`
  if (action || network.findRun(id) || number <= Number(network.cursors.get(lastWithoutRun) ?? -1)) return

  // In a group chat, a message to the community begins with its mention.
  const text = object.message.text.replace(new RegExp(`^\\[club${group_id}\\|[^\\]]*\\][\\s,]*`), '').trim()
  const isStop = text.toLowerCase() === '/stop'
  const question = text && asking.questionIn(conversation)
  if (isStop || question) network.cursors.set(lastWithoutRun, String(number))
  if (isStop) return stop(network, conversation)
  if (question) return void asking.channel.answer(question.id, { kind: 'text', text })
  const request = {
    id,
    conversation,
    sessionId: `${rowId}-${group_id}-${conversation}`,
    title: `VK: ${text}`,
    text: promptOf({ ...object.message, text }),
    senders: [String(from_id)],
    data: null,
  }
  // The next poll is the acknowledgement, and waits for the disk.
  network.submit(request, { inBackground: true })
}

function stop(network: VkNetwork, conversation: string): void {
  const oldest = network.openRuns().find(run => run.conversation === conversation)
  if (oldest) network.cancel(oldest.id)
  else network.post(conversation, 'Nothing is running here.')
}
