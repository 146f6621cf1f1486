// Figures in the language that DSH has set on the page.

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const

const language = (): string | undefined => document.documentElement.lang || undefined

export function compact(count: number): string {
  return new Intl.NumberFormat(language(), { notation: 'compact', maximumFractionDigits: 1 }).format(count)
}

/** In its largest whole unit. */
export function duration(ms: number): string {
  const seconds = Math.max(0, ms / 1000)
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? ['second', 1]
  const format = new Intl.NumberFormat(language(), { style: 'unit', unit, unitDisplay: 'narrow' })
  return format.format(Math.floor(seconds / size))
}
