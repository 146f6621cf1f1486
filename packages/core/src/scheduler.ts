// Decides which queued run starts next. It knows nothing of agents, the journal or time.
// Networks take turns, and so do the conversations within each; a conversation's runs keep their order.

export interface Schedulable {
  readonly network: string
  readonly conversation: string
  readonly lane?: string
}

interface NetworkLine<Item> {
  /** How many of its runs may hold a slot; 0 while the network is paused or unloaded. */
  limit: number
  running: number
  /** Queued runs by conversation. The map's order is the order of turns. */
  queues: Map<string, Item[]>
  busyConversations: Set<string>
}

export class Scheduler<Item extends Schedulable> {
  readonly #maxRunning: number
  readonly #start: (item: Item) => void
  readonly #lines = new Map<string, NetworkLine<Item>>()
  readonly #busyLanes = new Set<string>()
  /** Started and not finished. A run that waits for a person keeps its conversation and lane, but not its slot. */
  readonly #started = new Set<Item>()
  readonly #holdingSlot = new Set<Item>()
  readonly #resuming = new Map<Item, () => void>()

  constructor(maxRunning: number, start: (item: Item) => void) {
    this.#maxRunning = maxRunning
    this.#start = start
  }

  setLimit(network: string, limit: number): void {
    this.#line(network).limit = limit
    this.#fill()
  }

  get isIdle(): boolean {
    return this.#started.size === 0
  }

  runningOf(network: string): number {
    return this.#line(network).running
  }

  enqueue(item: Item): void {
    const { queues } = this.#line(item.network)
    queues.set(item.conversation, [...this.queuedWith(item), item])
    this.#fill()
  }

  /** The queued runs of the item's conversation, in order. */
  queuedWith({ network, conversation }: Schedulable): readonly Item[] {
    return this.#line(network).queues.get(conversation) ?? []
  }

  /** Takes a run out of the queue. False if it has started. */
  withdraw(item: Item): boolean {
    const queue = this.queuedWith(item)
    if (!queue.includes(item)) return false
    this.#setQueue(item, queue.toSpliced(queue.indexOf(item), 1))
    this.#fill()
    return true
  }

  /** With `again`, the run had not begun and returns to the head of its conversation. */
  finish(item: Item, { again = false } = {}): void {
    if (!this.#started.delete(item)) return
    this.#freeSlot(item)
    this.#resuming.get(item)?.()
    this.#resuming.delete(item)
    const line = this.#line(item.network)
    line.busyConversations.delete(item.conversation)
    if (item.lane !== undefined) this.#busyLanes.delete(item.lane)
    // The conversation has had its turn, so it goes behind those that waited meanwhile.
    const rest = this.queuedWith(item)
    line.queues.delete(item.conversation)
    this.#setQueue(item, again ? [item, ...rest] : rest)
    this.#fill()
  }

  suspend(item: Item): void {
    this.#freeSlot(item)
    this.#fill()
  }

  /** Resolves when the run has a slot again, ahead of all queued runs, or when it has finished. */
  resume(item: Item): Promise<void> {
    if (!this.#started.has(item) || this.#holdingSlot.has(item)) return Promise.resolve()
    return new Promise(resolve => {
      const earlier = this.#resuming.get(item)
      this.#resuming.set(item, () => {
        earlier?.()
        resolve()
      })
      this.#fill()
    })
  }

  #fill(): void {
    for (const [item, resumed] of this.#resuming) {
      const line = this.#line(item.network)
      // A pause holds back queued runs only.
      if (this.#holdingSlot.size >= this.#maxRunning || (line.limit > 0 && line.running >= line.limit)) continue
      this.#resuming.delete(item)
      this.#takeSlot(item)
      resumed()
    }
    while (this.#holdingSlot.size < this.#maxRunning) {
      const item = this.#next()
      if (!item) return
      const line = this.#line(item.network)
      this.#setQueue(item, this.queuedWith(item).slice(1))
      this.#lines.delete(item.network)
      this.#lines.set(item.network, line)
      line.busyConversations.add(item.conversation)
      if (item.lane !== undefined) this.#busyLanes.add(item.lane)
      this.#started.add(item)
      this.#takeSlot(item)
      this.#start(item)
    }
  }

  #next(): Item | undefined {
    for (const line of this.#lines.values()) {
      if (line.running >= line.limit) continue
      for (const [conversation, [head]] of line.queues) {
        const laneIsBusy = head?.lane !== undefined && this.#busyLanes.has(head.lane)
        if (!laneIsBusy && !line.busyConversations.has(conversation)) return head
      }
    }
    return undefined
  }

  #takeSlot(item: Item): void {
    this.#holdingSlot.add(item)
    this.#line(item.network).running++
  }

  #freeSlot(item: Item): void {
    if (this.#holdingSlot.delete(item)) this.#line(item.network).running--
  }

  #setQueue({ network, conversation }: Item, queue: readonly Item[]): void {
    const { queues } = this.#line(network)
    if (queue.length > 0) queues.set(conversation, [...queue])
    else queues.delete(conversation)
  }

  #line(network: string): NetworkLine<Item> {
    const line = this.#lines.get(network) ?? { limit: 0, running: 0, queues: new Map(), busyConversations: new Set() }
    this.#lines.set(network, line)
    return line
  }
}
