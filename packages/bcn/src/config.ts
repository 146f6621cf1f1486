// The row's keys. DSH stops on a row that fails its schema, so this one takes any value and `settings.ts` judges it.
import type { WorkSettings } from '@workhitch/dsh-core'
import { type LenientConfig, lenientConfig, typedValues } from '@workhitch/dsh-host'

export const DEFAULT_TRANSPORT = 'bcn-transport'
/** The official plugin has one row, so people look for these here. */
const TRANSPORT_KEYS = ['enabled', 'endpoint', 'botName']

const DESCRIPTIONS = {
  transport: "The id of the row that holds this Bot's connection.",
  liveText: 'Send text as the model writes it. If a model call is retried, its first try stays in the reply.',
}

export type Config = LenientConfig<typeof DESCRIPTIONS> & WorkSettings
export const Config = lenientConfig(DESCRIPTIONS)

export function transportIdOf(config: Config): string {
  const { transport } = typedValues(config)
  return typeof transport === 'string' ? transport : DEFAULT_TRANSPORT
}

export function misplacedKey(config: Config): string | undefined {
  return TRANSPORT_KEYS.find(key => key in config)
}

export function noTransport(id: string, transportId: string): Error {
  const remedy = `Add @workhitch/dsh-bcn-transport to the profile, or set transport on the row "${id}"`
  return Object.assign(new Error(`there is no transport row "${transportId}"`), { remedy })
}
