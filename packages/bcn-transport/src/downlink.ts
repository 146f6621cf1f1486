// What the Bot reads on one socket, from the handshake to its end.
import { describeError, LinkError, withDeadline } from '@workhitch/dsh-link'
import type { LiveSocket } from '@workhitch/dsh-link/net'
import type { BotSession } from './bot-store.ts'
import { Connection, type Uplink } from './connection.ts'
import { decodeFrame, type Frame, type ResponseFrame, UNCORRELATED } from './frames.ts'
import { type Admission, admit, CONNECT_ID, connectFrame, kicked } from './handshake.ts'
import type { Server } from './server.ts'
import type { BcnConsumer, BcnReply, BcnRequest } from './service.ts'
import { SERVER_MESSAGE_BYTES } from './settings.ts'

export interface Listener extends Required<Pick<BcnConsumer, 'onRequest' | 'onConnection'>> {
  onReady(admission: Admission): void
}

/** Resolves with the reason why the socket ended. Throws if the Bot was not admitted. */
export async function serve(
  socket: LiveSocket,
  server: Server,
  session: BotSession,
  uplink: Uplink,
  listener: Listener,
): Promise<Error> {
  const answer = Promise.withResolvers<ResponseFrame | Error>()
  /** The Bot is routable before its handshake is answered, and the server never sends a message twice. */
  const held: Frame[] = []
  let connection: Connection | undefined

  function dispatch(frame: Frame, to: Connection): void {
    if (frame.type === 'req') answerRequest({ id: frame.id, method: frame.method, params: frame.params }, to)
    else if (frame.type === 'bad-req') to.reply(frame.id, refusal('INVALID_REQUEST', frame.message))
    else if (frame.type !== 'event') to.receive(frame)
  }

  function answerRequest(request: BcnRequest, to: Connection): void {
    const send = (reply: BcnReply | undefined): void =>
      to.reply(request.id, reply ?? refusal('NOT_FOUND', `this Bot does not handle ${request.method.slice(0, 100)}`))
    const fail = (error: unknown): void => send(refusal('INTERNAL_ERROR', uplink.redactor.text(describeError(error))))
    try {
      const reply = listener.onRequest(request, to)
      if (reply instanceof Promise) reply.then(send, fail)
      else send(reply)
    } catch (error) {
      fail(error)
    }
  }

  socket.onText(utf8 => {
    const frame = decodeFrame(utf8, server.settings.maxFrameBytes)
    if (!frame) return
    if (frame.type === 'event' && frame.event === 'bot.kicked') socket.cut(kicked(frame.payload))
    else if (connection) dispatch(frame, connection)
    else if (frame.type === 'res' && [CONNECT_ID, UNCORRELATED].includes(frame.id)) answer.resolve(frame)
    else if (socket.receivedBytes < SERVER_MESSAGE_BYTES) held.push(frame)
    else socket.cut(new LinkError('the server sent too much before it answered bot.connect'))
  })
  void socket.closed.then(answer.resolve)
  socket.send(connectFrame(session))
  const deadline = { from: server.endpoint.host, timeoutMs: server.settings.connectionTimeoutMs }
  const answered = await withDeadline(deadline, () => answer.promise)
  if (answered instanceof Error) throw answered
  const admission = await admit(server, session, answered)

  connection = new Connection(session.botUuid, socket, uplink)
  listener.onConnection(connection)
  listener.onReady(admission)
  for (const frame of held.splice(0)) dispatch(frame, connection)
  const reason = await socket.closed
  connection.end(reason)
  listener.onConnection(undefined)
  return reason
}

function refusal(code: string, message: string): BcnReply {
  return { ok: false, error: { code, message } }
}
