// The community's conversations: what people write and press, and what `messages.*` accepts.
import { randomUUID } from 'node:crypto'
import * as z from 'zod'
import { until } from '../until.ts'
import type { LongPoll } from './long-poll.ts'
import { checked, integer, jsonText, type Method, VkError } from './methods.ts'

const FIRST_CHAT = 2_000_000_000
const MAX_MESSAGE_LENGTH = 9000
const REMEMBERED_MESSAGES = 100

const Action = z.object({
  type: z.literal('callback'),
  label: z.string().min(1).max(40),
  payload: z.string().max(255),
})
const InlineKeyboard = z.strictObject({
  inline: z.literal(true),
  buttons: z
    .array(
      z
        .array(z.object({ action: Action }))
        .min(1)
        .max(5),
    )
    .max(6)
    .refine(rows => rows.flat().length <= 10),
})
const Send = z.object({
  peer_id: integer,
  random_id: integer.pipe(z.int32()),
  message: z.string().regex(/\S/),
  keyboard: z.string().optional(),
})
const PressAnswer = z.object({
  event_id: z.string(),
  user_id: integer,
  peer_id: integer,
  event_data: jsonText(z.object({ type: z.literal('show_snackbar'), text: z.string().max(90) })),
})

/** A message of the community. */
export interface VkMessage {
  text: string
  randomId: number
  buttons: z.output<typeof Action>[]
}

export interface VkEvent {
  /** Waits until a client has asked for the events after it. */
  read(): Promise<void>
  /** Queues it once more, and waits until that is read. */
  repeat(): Promise<void>
}

/** A direct conversation or a group chat. */
export class VkPeer {
  readonly id: number
  /** What the community has sent, without the repeats that VK drops. */
  readonly messages: VkMessage[] = []
  /** What each press was answered with, by the press's id. */
  readonly snackbars = new Map<string, string | undefined>()
  allowsMessages = true
  readonly #raise: (type: string, object: object) => VkEvent
  readonly #sender: number
  #written = 0

  constructor(id: number, sender: number, raise: (type: string, object: object) => VkEvent) {
    this.id = id
    this.#sender = sender
    this.#raise = raise
  }

  /** `fields` go into the message, such as another `from_id`. */
  write(text: string, fields: object = {}): VkEvent {
    const number = ++this.#written + this.messages.length
    const ids = { id: this.id > FIRST_CHAT ? 0 : number, conversation_message_id: number, peer_id: this.id }
    const date = Math.floor(Date.now() / 1000)
    const message = { ...ids, from_id: this.#sender, date, text, out: 0, version: number, ...fields }
    return this.#raise('message_new', { message, client_info: { button_actions: ['callback'], inline_keyboard: true } })
  }

  /** Presses the button whose label holds this text. `fields` go into the event, such as another `user_id`. */
  press({ buttons }: VkMessage, label: string, fields: object = {}): VkEvent {
    const button = buttons.find(offered => offered.label.includes(label))
    if (!button) throw new Error(`The message has no button "${label}"`)
    const event_id = randomUUID()
    this.snackbars.set(event_id, undefined)
    const payload: unknown = JSON.parse(button.payload)
    return this.#raise('message_event', { user_id: this.#sender, peer_id: this.id, event_id, payload, ...fields })
  }

  message(index = 0): Promise<VkMessage> {
    return until(`message ${index} to peer ${this.id}`, () => this.messages[index])
  }
}

export class Chats {
  readonly peers = new Map<number, VkPeer>()
  readonly methods: Record<string, Method> = {
    'messages.send': { tokens: ['community', 'user'], run: params => this.#send(params) },
    'messages.sendMessageEventAnswer': { tokens: ['community'], run: params => this.#answerPress(params) },
  }
  readonly #longPoll: LongPoll
  readonly #groupId: number

  constructor(longPoll: LongPoll, groupId: number) {
    this.#longPoll = longPoll
    this.#groupId = groupId
  }

  direct(user: number): VkPeer {
    return this.peers.get(user) ?? this.#open(user, user)
  }

  /** A new group chat, in which this user writes unless another is named. */
  group(user: number): VkPeer {
    return this.#open(FIRST_CHAT + this.peers.size + 1, user)
  }

  #open(id: number, sender: number): VkPeer {
    const peer = new VkPeer(id, sender, (type, object) => {
      const update = { type, object, group_id: this.#groupId, event_id: randomUUID(), v: '5.199' }
      return { read: this.#longPoll.push(update), repeat: () => this.#longPoll.push(update)() }
    })
    this.peers.set(id, peer)
    return peer
  }

  #send(params: unknown): number {
    const { peer_id, random_id: randomId, message: text, keyboard } = checked(Send, params)
    const peer = this.peers.get(peer_id)
    if (!peer?.allowsMessages) throw new VkError(901, "Can't send messages for users without permission")
    if (text.length > MAX_MESSAGE_LENGTH) throw new VkError(914, 'Message is too long')
    const rows = keyboard === undefined ? [] : checked(jsonText(InlineKeyboard), keyboard, 911).buttons
    const isRepeat = randomId && peer.messages.slice(-REMEMBERED_MESSAGES).some(sent => sent.randomId === randomId)
    if (!isRepeat) peer.messages.push({ text, randomId, buttons: rows.flat().map(button => button.action) })
    return peer_id > FIRST_CHAT ? 0 : peer.messages.length
  }

  #answerPress(params: unknown): 1 {
    const { peer_id, event_id, event_data } = checked(PressAnswer, params)
    const snackbars = this.peers.get(peer_id)?.snackbars
    if (!snackbars?.has(event_id)) throw new VkError(100, 'Invalid parameter: event_id')
    snackbars.set(event_id, event_data.text)
    return 1
  }
}
