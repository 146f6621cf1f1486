// The official plugin is not run here. This is a log in its format, built by hand.
import { Context } from '@deepseek-ai/cordis'
import { expect, it } from 'vitest'
import { sessionIdOf } from '../src/chat.ts'
import { history } from '../src/history.ts'

const content = text => [{ type: 'text', text }]

it("reads a group's default session that the official plugin wrote", async () => {
  const framed = '<bcn_context>\n{"protocol_version":3}\n</bcn_context>\n\nHello'
  const events = [
    { type: 'turn/start', time: 1, data: {} },
    { type: 'user/message', time: 2, data: { source: { kind: 'bcn-channel' }, content: content(framed) } },
    { type: 'user/message', time: 3, data: { source: { kind: 'plugin' }, content: content('Runtime context') } },
    { type: 'assistant/message', time: 4, data: { message: { content: content('Hi.') } } },
  ]
  const ctx = new Context()
  ctx.provide('workhitch', { redact: text => text })
  ctx.provide('sessionPersistence', {
    inspect: async id => ({ events: id === sessionIdOf('bcn', 'g1:00000000') ? events : [] }),
  })

  expect((await history(ctx, 'bcn', { session_key: 'g1' })).payload.messages).toEqual([
    { role: 'user', content: 'Hello', timestamp: 2 },
    { role: 'assistant', content: 'Hi.', timestamp: 4 },
  ])
})
