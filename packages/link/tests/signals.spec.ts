import { getEventListeners, once } from 'node:events'
import { expect, it } from 'vitest'
import { withAnySignal } from '../src/index.ts'

it('passes on the reason of whichever signal aborts, before or during the work', async () => {
  const [lasting, brief] = [new AbortController(), new AbortController()]
  const signals = [lasting.signal, brief.signal]
  const during = withAnySignal(signals, signal => once(signal, 'abort').then(() => signal.reason))
  brief.abort('enough')

  expect(await during).toBe('enough')
  expect(await withAnySignal(signals, async signal => signal.reason)).toBe('enough')
})

it('leaves nothing on a signal that lives on, even after a failure', async () => {
  const { signal } = new AbortController()

  await expect(withAnySignal([signal], () => Promise.reject(new Error('no')))).rejects.toThrow('no')

  expect(getEventListeners(signal, 'abort')).toEqual([])
})
