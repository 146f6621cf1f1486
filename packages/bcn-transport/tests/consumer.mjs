// A plugin that uses the transport with no other Workhitch plugin. Tests steer it over loopback HTTP.
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

export const inject = ['credentials']

export function apply(ctx) {
  const bots = new Map()

  const replies = {
    'chat.send': ({ id, params }) => ({ ok: true, payload: { run_id: params.idempotency_key ?? id } }),
    later: async ({ params }) => ({ ok: true, payload: params }),
    huge: () => ({ ok: true, payload: 'x'.repeat(100_000) }),
    throws: () => JSON.parse('{'),
    rejects: () => Promise.reject(new Error('the disk is full')),
  }

  const commands = {
    open(row) {
      const bot = { log: [], statuses: [], secrets: [] }
      bot.handle = ctx.get(row).open({
        onStatus(status) {
          bot.statuses.push(status)
          bot.log.push(status.state)
        },
        onSecret: secret => bot.secrets.push(secret),
        onConnection(connection) {
          bot.connection = connection ?? bot.connection
          bot.log.push(connection ? 'connection' : 'no connection')
        },
        onRequest(request) {
          bot.log.push(request.method)
          return replies[request.method]?.(request)
        },
        load: () => 2,
      })
      bots.set(row, bot)
    },
    close: row => bots.get(row).handle.close(),
    configured: row => ctx.get(row).configured,
    seen(row) {
      const { log, statuses, secrets, connection } = bots.get(row)
      return { log, statuses, secrets, congested: connection?.congested }
    },
    emit: (row, ...payloads) => Promise.all(payloads.map(payload => bots.get(row).connection.emit('chat', payload))),
    request: (row, method, params, options) => bots.get(row).connection.request(method, params, options),
    credential: (_row, name, value) => (value ? ctx.credentials.set(name, value) : ctx.credentials.unset(name)),
  }

  const server = createServer((request, response) => {
    void json(request)
      .then(([command, ...args]) => commands[command](...args))
      .then(
        value => response.end(JSON.stringify({ value })),
        ({ message, code, outcome }) => response.end(JSON.stringify({ error: { message, code, outcome } })),
      )
  })
  server.keepAliveTimeout = 0
  server.listen(0, '127.0.0.1', () => console.error(`consumer: http://127.0.0.1:${server.address().port}`))
  ctx.effect(() => () => void server.close())
}
