// A measured figure, the target that it is held to, and its row in the report.
import { median, quantile } from './statistics.ts'

export interface Target {
  wording: string
  /** Judges the medians. */
  isMet(value: number, baseline: number): boolean
}

export interface Figure {
  measure: string
  unit: string
  samples: number[]
  baseline?: number[]
  target?: Target
}

export type Figures = AsyncIterable<Figure>

export const atMostTimes = (ratio: number): Target => ({
  wording: `at most ${ratio}x`,
  isMet: (value, baseline) => value <= ratio * baseline,
})

export const atLeastTimes = (ratio: number): Target => ({
  wording: `at least ${ratio}x`,
  isMet: (value, baseline) => value >= ratio * baseline,
})

export const atMost = (limit: number): Target => ({ wording: `at most ${limit}`, isMet: value => value <= limit })

export const orAtMostMsMore = (target: Target, ms: number): Target => ({
  wording: `${target.wording}, or ${ms} ms more`,
  isMet: (value, baseline) => target.isMet(value, baseline) || value <= baseline + ms,
})

export function isMissed({ samples, baseline = [], target }: Figure): boolean {
  return target !== undefined && !target.isMet(median(samples), median(baseline))
}

export const TABLE_HEAD = '| Measure | Workhitch | Baseline | Ratio | Target | Result |\n|---|---|---|---|---|---|'

export function rowOf(figure: Figure): string {
  const { measure, unit, samples, baseline, target } = figure
  const cells = [
    measure,
    summary(samples, unit),
    baseline && summary(baseline, unit),
    baseline && `${rounded(median(samples) / median(baseline))}x`,
    target?.wording,
    target && (isMissed(figure) ? '**missed**' : 'met'),
  ]
  return `| ${cells.join(' | ')} |`
}

/** The median, and the 95th percentile in brackets. */
function summary(samples: number[], unit: string): string {
  const middle = `${rounded(median(samples))} ${unit}`
  return new Set(samples).size > 1 ? `${middle} (${rounded(quantile(samples, 0.95))})` : middle
}

function rounded(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 })
}
