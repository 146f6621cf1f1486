import { once } from 'node:events'
import { Context } from '@deepseek-ai/cordis'
import SystemPrompt from '@deepseek-ai/dsh-system-prompt'
import Tools from '@deepseek-ai/dsh-tools'
import { until } from '@workhitch/dsh-testkit'
import { expect, it, onTestFinished } from 'vitest'
import { isForModel, textResult, ToolBridge } from '../src/index.ts'
import { Relay } from '../src/relay.ts'
import { tool } from './server.ts'

async function bridged(call) {
  const ctx = new Context()
  await ctx.plugin(SystemPrompt)
  await ctx.plugin(Tools)
  const bridge = new ToolBridge(ctx, { serverName: 'far', call })
  onTestFinished(() => bridge.close())
  await bridge.publish([tool('first')])
  const run = (name, args, signal = new AbortController().signal) =>
    ctx.tools.execute({ callId: 'c1', name: `mcp__far__${name}`, arguments: args, signal })
  return { ctx, bridge, run, names: () => ctx.tools.schemas().map(schema => schema.name) }
}

it('registers the tools, swaps them, and removes them', async () => {
  const { bridge, run, names } = await bridged(async (name, args) => textResult(`${name} got ${args.text}`))
  expect((await run('first', { text: 'a' })).content).toEqual([{ type: 'text', text: 'first got a' }])
  await bridge.publish([tool('second')])
  await until('the new list', () => names().includes('mcp__far__second'))
  expect(names()).toEqual(['mcp__far__second'])
  await bridge.close()
  expect(names()).toEqual([])
})

it("shows a throw to the model as the call's error", async () => {
  const { run } = await bridged(() => Promise.reject(new Error('the server is away')))
  expect(await run('first', {})).toMatchObject({ isError: true, content: [{ text: 'Error: the server is away' }] })
})

it('passes on a cancellation', async () => {
  const begun = Promise.withResolvers()
  const { run } = await bridged(async (_name, _args, signal) => {
    begun.resolve(signal)
    await once(signal, 'abort')
    return textResult('late')
  })
  const cancel = new AbortController()
  const result = run('first', {}, cancel.signal)
  const signal = await begun.promise
  cancel.abort()
  await until('the cancellation', () => signal.aborted)
  expect(await result).toMatchObject({ isError: true })
})

it('names a taken serverName, and mounts once it is free', async () => {
  const { ctx, bridge, names } = await bridged()
  const rival = new ToolBridge(ctx, { serverName: 'far' })
  onTestFinished(() => rival.close())
  await expect(rival.publish([tool('other')])).rejects.toThrow('"far" is already in use')
  await bridge.close()
  await rival.publish([tool('other')])
  expect(names()).toEqual(['mcp__far__other'])
})

it('serves nobody who lacks its key', async () => {
  const relay = new Relay()
  onTestFinished(() => relay.close())
  const response = await fetch(await relay.listen(), { method: 'POST', body: '{"id":1,"method":"tools/list"}' })
  expect(response.status).toBe(401)
})

it('tells tools for widgets from tools for the model', () => {
  const seenBy = (...visibility) => tool('t', { _meta: { ui: { visibility } } })
  expect([tool('t'), seenBy('app', 'model'), seenBy('app')].map(isForModel)).toEqual([true, true, false])
})
