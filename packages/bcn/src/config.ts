import Schema from '@deepseek-ai/schemastery'
import type { WorkSettings } from '@workhitch/dsh-core'

export interface Config extends WorkSettings {
  transport: string
}

export const Config: Schema<Partial<Config>, Config> = Schema.object({
  transport: Schema.string()
    .default('bcn-transport')
    .description("The id of the row that holds this Bot's connection."),
})
