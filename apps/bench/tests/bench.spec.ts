import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, it } from 'vitest'
import { atLeastTimes, atMost, atMostTimes, isMissed, orAtMostMsMore, rowOf } from '../src/bench/figures.ts'
import { alternate, median, quantile } from '../src/bench/statistics.ts'

describe('the arithmetic', () => {
  it('takes quantiles by value, between the nearest ranks', () => {
    expect(median([10, 9, 100])).toBe(10)
    expect(median([4, 1, 3, 2])).toBe(2.5)
    expect(quantile([7], 0.95)).toBe(7)
    expect(quantile([0, 100, 200], 0.95)).toBeCloseTo(190)
  })

  it('lets the sides go first in turn, and drops the warm-ups', async () => {
    let calls = 0
    const next = async () => ++calls

    expect(await alternate({ warmUps: 1, samples: 2 }, next, next)).toEqual([
      [4, 5],
      [3, 6],
    ])
  })

  const ending = orAtMostMsMore(atMostTimes(1.2), 3)
  it.each([
    { target: atMostTimes(1.2), samples: [1, 12, 99], baseline: [10], missed: false },
    { target: atMostTimes(1.2), samples: [12.1], baseline: [1, 10, 99], missed: true },
    { target: atLeastTimes(0.9), samples: [90], baseline: [100], missed: false },
    { target: atLeastTimes(0.9), samples: [89], baseline: [100], missed: true },
    { target: ending, samples: [4], baseline: [1], missed: false },
    { target: ending, samples: [4.1], baseline: [1], missed: true },
    { target: ending, samples: [119], baseline: [100], missed: false },
    { target: atMost(2), samples: [3], missed: true },
    { target: atMostTimes(1.2), samples: [], baseline: [10], missed: true },
  ])('judges $samples against $baseline by "$target.wording"', ({ missed, ...figure }) => {
    expect(isMissed(figure)).toBe(missed)
  })

  it('shows medians, their ratio and the verdict', () => {
    const figure = { measure: 'Wait', unit: 'ms', samples: [10, 20, 30], baseline: [8], target: atMostTimes(1.2) }

    expect(rowOf(figure)).toBe('| Wait | 20 ms (29) | 8 ms | 2.5x | at most 1.2x | **missed** |')
  })
})

describe('the command', () => {
  const bench = (...args) =>
    promisify(execFile)(process.execPath, [join(import.meta.dirname, '../src/bench/main.ts'), ...args]).catch(
      failure => failure,
    )

  // These two suites use every network of the bundle and both baselines. Each further one costs several boots.
  it('runs at a tiny size, and fails just if a target is missed', { timeout: 600_000 }, async () => {
    const { code = 0, stdout, stderr } = await bench('--tiny', 'orgx', 'growth')

    expect(stdout, stderr).toContain('Targets missed:')
    for (const measure of ['BCN', 'OrgX', 'AgentRQ', 'Heap', 'Boot']) expect(stdout).toContain(`| ${measure}`)
    expect(stdout).not.toMatch(/NaN|∞|\| -\d/)
    expect(code).toBe(stdout.includes('**missed**') ? 1 : 0)
  })

  it('names the suites when it is given an unknown one', async () => {
    expect(await bench('slack')).toMatchObject({ code: 2, stderr: expect.stringContaining('bcn | orgx') })
  })
})
