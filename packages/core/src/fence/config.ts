import Schema from '@deepseek-ai/schemastery'

/** People write one entry as readily as a list. */
type Entries = string | string[]

export interface FenceConfig {
  hide: Entries
  expose: Entries
  env: Entries
  acceptHostAccess: boolean
}

const entries = (description: string): Schema<Entries> =>
  Schema.union([Schema.array(String), String])
    .default([])
    .description(description)

export const FenceConfig: Schema<Partial<FenceConfig>, FenceConfig> = Schema.object({
  hide: entries('Paths that remote runs cannot read, beside the usual key folders.'),
  expose: entries('Paths that remote runs can read although they would be hidden.'),
  env: entries("Further variables for remote runs' programs. A name may end in *."),
  acceptHostAccess: Schema.boolean()
    .default(false)
    .description('Gives remote runs the tools that cannot be fenced on this machine.'),
})

export function listOf(typed: Entries): string[] {
  return [typed]
    .flat()
    .flatMap(entry => entry.split(/[,\n]/))
    .map(entry => entry.trim())
    .filter(Boolean)
}
