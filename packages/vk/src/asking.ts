// The interaction bridge's requests as messages with inline buttons, and a press as their answer.
import type { Context } from '@deepseek-ai/cordis'
import type { Request, Unshowable } from '@workhitch/dsh-interactions'
import { type AttachedDisplay, attachDisplay, buttonsOf, clip } from '@workhitch/dsh-kit'
import * as z from 'zod'
import type { Api } from './api.ts'
import type { VkNetwork } from './chat.ts'
import { MAX_PIECES, send, split } from './messages.ts'
import type { Press } from './updates.ts'

const MAX_LABEL_LENGTH = 40
/** VK hands a payload back parsed or as it was sent, so it is read as JSON text either way. */
const PAYLOAD = /"request":"([\w-]+)","button":(\d+)/

export class Asking {
  readonly channel: AttachedDisplay<null>
  readonly #api: Api
  readonly #network: VkNetwork

  constructor(ctx: Context, rowId: string, api: Api, network: VkNetwork) {
    this.#api = api
    this.#network = network
    this.channel = attachDisplay<null>(ctx, {
      network: rowId,
      limits: { questions: 1, options: 10 },
      canShow: () => true,
      show: async (request, { earlier, signal }) => (earlier === 'shown' ? undefined : this.#show(request, signal)),
      async clear({ run }, { reason }) {
        if (reason === 'timed-out') network.post(run.conversation, 'Nobody answered in time, so the request is closed.')
      },
    })
  }

  /** The open question that the peer has been sent. A message from before that is no answer to it. */
  questionIn(conversation: string): Request<null> | undefined {
    const asked = this.#network.cursors.get(`asked:${conversation}`)
    return this.channel.waiting().find(({ id }) => id === asked)
  }

  /** Takes an allowed person's press. Returns what to tell them. */
  answer({ peer_id, payload }: Press): string | undefined {
    const [, id, index] = PAYLOAD.exec(typeof payload === 'string' ? payload : JSON.stringify(payload)) ?? []
    if (!id) return undefined
    const request = this.channel.waiting().find(open => open.id === id)
    const button = request && buttonsOf(request)[Number(index)]
    const receipt = this.channel.answer(id, button?.answer ?? { kind: 'dismissed' }, { conversation: String(peer_id) })
    return button && receipt.status === 'accepted'
      ? `You chose: ${clip(button.label, MAX_LABEL_LENGTH)}`
      : 'This request is closed.'
  }

  /** The answer stands whether or not this arrives. */
  async acknowledge({ event_id, user_id, peer_id }: Press, text: string, signal: AbortSignal): Promise<void> {
    const params = { event_id, user_id, peer_id, event_data: JSON.stringify({ type: 'show_snackbar', text }) }
    await this.#api.call('community', 'messages.sendMessageEventAnswer', params, z.unknown(), signal).catch(() => {})
  }

  async #show(request: Request<null>, signal: AbortSignal): Promise<void | Unshowable> {
    const { cursors } = this.#network
    const peer = request.run.conversation
    const pieces = split(request.text)
    if (pieces.length > MAX_PIECES) return { unshowable: `it would take more than ${MAX_PIECES} messages` }
    if (request.kind === 'questions') cursors.set(`asked:${peer}`, request.id)
    const outgoing = { key: request.id, peer, pieces, keyboard: keyboardOf(request) }
    const refusal = await send(this.#api, cursors, outgoing, signal).catch((error: unknown) => {
      if (this.questionIn(peer)?.id === request.id) cursors.delete(`asked:${peer}`)
      throw error
    })
    return refusal && { unshowable: refusal.setAside }
  }
}

/** Two buttons to a row, since an inline keyboard has only six rows. */
function keyboardOf(request: Request<null>): object | undefined {
  const all = buttonsOf(request).map(({ label }, button) => ({
    action: {
      type: 'callback',
      label: clip(label, MAX_LABEL_LENGTH),
      payload: JSON.stringify({ request: request.id, button }),
    },
  }))
  const buttons = all.flatMap((_, index) => (index % 2 === 0 ? [all.slice(index, index + 2)] : []))
  return buttons.length > 0 ? { inline: true, buttons } : undefined
}
