// DSH stops on a row that fails its schema. So a network's row takes any value, and judges it once it has a link to show.
import Schema from '@deepseek-ai/schemastery'

export type LenientConfig<Descriptions> = Partial<Record<keyof Descriptions, unknown>>

export function lenientConfig<Descriptions extends Record<string, string>>(
  descriptions: Descriptions,
): Schema<LenientConfig<Descriptions>> {
  const fields = Object.entries(descriptions).map(([key, text]) => [key, Schema.any().description(text)])
  return Schema.object(Object.fromEntries(fields)) as Schema<LenientConfig<Descriptions>>
}

/** The row's values as they were meant: trimmed, with blanks left out, and `"True"` as `true`. */
export function typedValues<Config extends object>(config: Config): Partial<Config> {
  const meant = (text: string): string | boolean =>
    /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : text
  const entries = Object.entries(config).map(([key, value]) => [
    key,
    typeof value === 'string' ? meant(value.trim()) : value,
  ])
  return Object.fromEntries(entries.filter(([, value]) => (value ?? '') !== '')) as Partial<Config>
}
