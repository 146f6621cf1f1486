import Schema from '@deepseek-ai/schemastery'

const MINUTE_MS = 60_000

export interface Config {
  timeoutMs: number
}

export const Config: Schema<Partial<Config>, Config> = Schema.object({
  timeoutMs: Schema.natural()
    .min(1)
    .max(2 ** 31 - 1)
    .default(30 * MINUTE_MS)
    .description('How long a request waits for a person. After that an approval is denied.'),
})
