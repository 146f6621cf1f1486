// The core on real DSH, driven through its public seam by a test network that takes its orders over a socket.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Dsh, until } from '@workhitch/dsh-testkit'

const NETWORK = readFileSync(join(import.meta.dirname, 'remote-network.js'), 'utf8')

const send = (socket, message) => socket.write(`${JSON.stringify(message)}\n`)

/** The far side of one test network: it calls the `Network` handle, and records what the core reports. */
class Remote {
  events = []
  deliveries = []
  /** How often the core has started this network's driver. */
  starts = 0
  /** Decides each delivery: return `{ setAside }`, or throw to have it retried. */
  onDelivery = _delivery => undefined
  #socket
  #replies = new Map()
  #nextId = 0

  constructor(id) {
    this.id = id
  }

  hear(message, socket) {
    if (message.type === 'hello') {
      this.#socket = socket
      this.starts++
    }
    if (message.type === 'event') this.events.push(message)
    if (message.type === 'reply') this.#replies.set(message.id, message)
    if (message.type !== 'delivery') return
    try {
      const result = this.onDelivery(message.delivery)
      if (!result) this.deliveries.push(message.delivery)
      send(socket, { type: 'reply', id: message.id, result })
    } catch (error) {
      send(socket, { type: 'reply', id: message.id, error: error.message })
    }
  }

  /** Calls a method of the handle, or one of the network's probes of DSH. */
  async call(method, ...args) {
    const id = ++this.#nextId
    await until(`${this.id} to be started`, () => this.#socket?.writable)
    send(this.#socket, { type: 'call', id, method, args })
    const { result, error } = await until(`${this.id} to answer ${method}`, () => this.#replies.get(id))
    if (error) throw new Error(error)
    return result
  }

  async submit(text, request = {}) {
    const { conversation = crypto.randomUUID() } = request
    const usual = {
      id: crypto.randomUUID(),
      conversation,
      sessionId: `${this.id}-${conversation}`,
      title: 'A test',
      data: {},
    }
    return (await this.call('submit', { ...usual, text, ...request })).run
  }

  async ending(run) {
    const delivery = await until(`the ending of ${run.id}`, () => this.deliveries.find(sent => sent.run?.id === run.id))
    return delivery.ending
  }

  async answer(text, request) {
    return this.ending(await this.submit(text, request))
  }

  eventsOf(run) {
    return this.events.filter(message => message.run.id === run.id).map(message => message.event)
  }
}

/** `networks` maps each row id to its config. */
export async function startWorld({
  core = {},
  networks = { alpha: {} },
  plugins = {},
  rows = [],
  ready = true,
  ...options
} = {}) {
  const resources = new AsyncDisposableStack()
  const remotes = Object.fromEntries(Object.keys(networks).map(id => [id, new Remote(id)]))
  const server = createServer(socket => {
    socket.on('error', () => {})
    createInterface(socket)
      .on('error', () => {})
      .on('line', line => {
        const message = JSON.parse(line)
        remotes[message.network].hear(message, socket)
      })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  resources.defer(() => void server.close())

  const rowsFor = (coreConfig, configs) => [
    { id: 'workhitch', config: coreConfig },
    ...Object.entries(configs).map(([id, config]) => ({ id, config: { ...config, port: server.address().port } })),
    ...rows,
  ]
  const networkPlugins = Object.fromEntries(Object.keys(networks).map(id => [id, NETWORK]))
  const dsh = resources.use(
    await Dsh.create({
      packages: ['core'],
      plugins: { ...networkPlugins, ...plugins },
      rows: rowsFor(core, networks),
      ...options,
    }),
  )
  const whenReady = () => Promise.all(Object.keys(networks).map(id => dsh.waitForLink(id)))
  if (ready) await dsh.start().then(whenReady)
  return {
    ...remotes,
    dsh,
    model: dsh.model,
    journalPath: join(dsh.home.path, 'workhitch', options.profile ?? 'base', 'journal.db'),
    restart: (signal, launch) => dsh.restart(signal, launch).then(whenReady),
    configure: changes =>
      dsh.setRows([...rowsFor(changes.core ?? core, { ...networks, ...changes.networks }), ...(changes.rows ?? [])]),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  }
}
