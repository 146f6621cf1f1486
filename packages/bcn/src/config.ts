import Schema from '@deepseek-ai/schemastery'
import type { WorkSettings } from '@workhitch/dsh-core'

export interface Config extends WorkSettings {
  transport: string
  liveText: boolean
}

export const Config: Schema<Partial<Config>, Config> = Schema.object({
  transport: Schema.string()
    .default('bcn-transport')
    .description("The id of the row that holds this Bot's connection."),
  liveText: Schema.boolean()
    .default(false)
    .description('Send text as the model writes it. If a model call is retried, its first try stays in the reply.'),
})

export function noTransport(id: string, transportId: string): Error {
  const remedy = `Add @workhitch/dsh-bcn-transport to the profile, or set transport on the row "${id}"`
  return Object.assign(new Error(`there is no transport row "${transportId}"`), { remedy })
}
