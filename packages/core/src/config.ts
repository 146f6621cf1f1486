import Schema from '@deepseek-ai/schemastery'
import { FenceConfig } from './fence/config.ts'

const MIB = 1024 * 1024
const MINUTE_MS = 60_000
/** A longer timer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

export interface Config {
  provider?: string
  model?: string
  cwd?: string
  maxRunningRuns: number
  maxQueuedRuns: number
  maxMessageBytes: number
  maxAnswerBytes: number
  maxAttachmentBytes: number
  maxRunMs: number
  maxRunTokens: number
  maxDailyTokens: number
  maxBotRunsInARow: number
  maxModelSilenceMs: number
  maxLiveAgents: number
  idleAgentMs: number
  retentionDays: number
  fence: FenceConfig
}

export const Config: Schema<Partial<Config>, Config> = Schema.object({
  provider: Schema.string().description("Model provider of new conversations. Unset: the host's default."),
  model: Schema.string().description("Model of new conversations. Unset: the host's default."),
  cwd: Schema.string().description('Working directory. Unset: WORKHITCH_CWD, else where DSH was started.'),
  maxRunningRuns: Schema.natural().min(1).default(8).description('Runs at work at once, over all networks.'),
  maxQueuedRuns: Schema.natural().min(1).default(1000).description("A network's runs that may be queued or waiting."),
  maxMessageBytes: Schema.natural()
    .min(1)
    .default(2 * MIB)
    .description('Size of one incoming message.'),
  maxAnswerBytes: Schema.natural()
    .min(1)
    .default(12 * MIB)
    .description("Size of one run's answer."),
  maxAttachmentBytes: Schema.natural()
    .min(1)
    .default(25 * MIB)
    .description('Size of one attachment.'),
  maxRunMs: Schema.natural()
    .min(1)
    .max(MAX_TIMER_MS)
    .default(120 * MINUTE_MS)
    .description('Time of one run.'),
  maxRunTokens: Schema.natural()
    .min(1)
    .default(20_000_000)
    .description('Tokens of one run and its subagents, cached ones included.'),
  maxDailyTokens: Schema.natural()
    .min(1)
    .default(200_000_000)
    .description("Tokens of one network's runs in a UTC day."),
  maxBotRunsInARow: Schema.natural()
    .default(100)
    .description('Runs that Bots may begin in one conversation within an hour, with no person between.'),
  maxModelSilenceMs: Schema.natural()
    .min(1)
    .max(MAX_TIMER_MS)
    .default(10 * MINUTE_MS)
    .description('How long a model call may send nothing.'),
  maxLiveAgents: Schema.natural().default(32).description('Idle agents are released while more than this are live.'),
  idleAgentMs: Schema.natural()
    .max(MAX_TIMER_MS)
    .default(10 * MINUTE_MS)
    .description('Idle time before an agent is released.'),
  retentionDays: Schema.number().min(0.00001).default(30).description('How long ended runs are remembered.'),
  fence: FenceConfig,
})
