import * as fc from 'fast-check'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { backoffDelayMs, keepConnected, LinkError, parseRetryAfterMs, Watchdog, withDeadline } from '../src/index.ts'

beforeEach(() => {
  vi.useFakeTimers({ now: 0 })
  vi.spyOn(Math, 'random').mockReturnValue(1)
})
afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
})

const pass = ms => vi.advanceTimersByTimeAsync(ms)
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms))
const fails = error => () => Promise.reject(error)
const staysUp = ms => attempt => (attempt.ready(), sleep(ms))

/** Each attempt plays the next step; the last one repeats. */
function linkPlaying(...steps) {
  const startedAtMs = []
  const statuses = []
  const link = keepConnected({
    connect: attempt => steps[Math.min(startedAtMs.push(Date.now()), steps.length) - 1](attempt),
    onStatus: status => statuses.push(status),
    remedy: 'check the server',
    backoff: { initialMs: 1000, maxMs: 4000 },
  })
  return { ...link, startedAtMs, statuses, states: () => statuses.map(status => status.state) }
}

describe('keepConnected', () => {
  it('retries for ever with a growing, capped wait, and reports the outage once', async () => {
    const link = linkPlaying(fails(new Error('closed')), fails(new Error('refused')))
    await pass(3_600_000)
    expect(link.startedAtMs.slice(0, 5)).toEqual([0, 1000, 3000, 7000, 11_000])
    expect(link.startedAtMs.at(-1)).toBe(3_599_000)
    expect(link.statuses).toEqual([
      { state: 'connecting' },
      { state: 'retrying', cause: 'closed', remedy: 'check the server' },
    ])
  })

  it('reports again when the trouble needs another remedy', async () => {
    const link = linkPlaying(fails(new Error('closed')), fails(new LinkError('taken', { remedy: 'stop the twin' })))
    await pass(60_000)
    expect(link.statuses.map(status => status.remedy)).toEqual([undefined, 'check the server', 'stop the twin'])
  })

  it('starts the backoff afresh only after the link has stayed up', async () => {
    const link = linkPlaying(staysUp(0), staysUp(0), staysUp(60_000), staysUp(0))
    await pass(64_500)
    expect(link.startedAtMs.map(ms => Math.round(ms / 100) * 100)).toEqual([0, 1000, 3000, 64_000])
  })

  it('ends a connection for a cause from outside it, and tries again', async () => {
    const link = linkPlaying(({ ready, signal }) => (ready(), new Promise((_, reject) => (signal.onabort = reject))))
    await pass(0)
    link.reconnect('the token has changed')
    await pass(1000)
    expect(link.states()).toEqual(['connecting', 'ready', 'retrying', 'ready'])
    expect(link.statuses[2].cause).toBe('the token has changed')
  })

  it('waits out a Retry-After', async () => {
    const link = linkPlaying(fails(new LinkError('busy', { retryAfterMs: 20_000 })))
    await pass(22_000)
    expect(link.startedAtMs).toEqual([0, 21_000])
  })

  it('stays failed after a fatal error until it is asked to retry', async () => {
    const link = linkPlaying(fails(new LinkError('revoked', { fatal: true })), staysUp(1e9))
    await pass(3_600_000)
    expect(link.states()).toEqual(['connecting', 'failed'])
    link.retryNow()
    await pass(0)
    expect(link.states()).toEqual(['connecting', 'failed', 'ready'])
  })

  it('does not miss a credential that changed while the failing attempt ran', async () => {
    const link = linkPlaying(() => sleep(100).then(fails(new LinkError('revoked', { fatal: true }))))
    await pass(50)
    link.retryNow()
    await pass(60_000)
    expect(link.startedAtMs).toEqual([0, 100])
  })

  it('waits for the attempt when stopped, and then says and does nothing', async () => {
    let attempt
    const link = linkPlaying(given => ((attempt = given), sleep(500)))
    await pass(0)
    const stopped = link.stop().then(() => Date.now())
    attempt.ready()
    expect(attempt.signal.aborted).toBe(true)
    await pass(60_000)
    expect(await stopped).toBe(500)
    expect(link.states()).toEqual(['connecting'])
    expect(link.startedAtMs).toEqual([0])
  })

  it('ignores a late word from an attempt that has ended, and leaves no timer when stopped in a wait', async () => {
    let attempt
    const link = linkPlaying(async given => void (attempt = given))
    await pass(0)
    attempt.ready()
    await link.stop()
    expect(link.states()).toEqual(['connecting', 'retrying'])
    expect(vi.getTimerCount()).toBe(0)
  })
})

describe('waits', () => {
  it('jitters between half of the step and the step, under the ceiling', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 1, max: 5000 }), fc.double({ min: 0, max: 1, noNaN: true }), (failures, dice) => {
        const step = [1000, 2000, 4000, 8000, 16_000][failures - 1] ?? 30_000
        const waitMs = backoffDelayMs({ initialMs: 1000, maxMs: 30_000 }, failures, () => dice)
        expect(waitMs).toBeGreaterThanOrEqual(step / 2)
        expect(waitMs).toBeLessThanOrEqual(step)
      }),
      { seed: 1 },
    )
  })

  it.each([
    [' 2 ', 2000],
    ['Thu, 01 Jan 1970 00:00:30 GMT', 30_000],
    ['-5', 0],
    ['999999999', 3_600_000],
    ['soon', undefined],
    ['', undefined],
  ])('reads Retry-After: %j', (header, waitMs) => expect(parseRetryAfterMs(header, 0)).toBe(waitMs))

  it('a watchdog calls once, and only after unbroken silence', async () => {
    const onSilence = vi.fn()
    const watchdog = new Watchdog(1000, onSilence)
    await pass(900)
    watchdog.feed()
    await pass(900)
    expect(onSilence).not.toHaveBeenCalled()
    await pass(200)
    watchdog.feed()
    await pass(5000)
    expect(onSilence).toHaveBeenCalledOnce()
  })

  it('a deadline ends work that ignores its signal', async () => {
    const outcome = withDeadline({ from: 'DNS', timeoutMs: 2000 }, () => new Promise(() => {})).catch(error => error)
    await pass(2100)
    expect((await outcome).message).toBe('no answer from DNS within 2 s')
  })
})
