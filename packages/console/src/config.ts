import Schema from '@deepseek-ai/schemastery'

export interface Config {
  metricsPort?: number | string
}

export const Config: Schema<Config> = Schema.object({
  // A wrong port shows as a failed link. A stricter type here would stop DSH instead.
  metricsPort: Schema.union([Number, String]).description(
    'Loopback port of /healthz and /metrics; 0 takes a free one. Unset: WORKHITCH_METRICS_PORT, else none is opened.',
  ),
})
