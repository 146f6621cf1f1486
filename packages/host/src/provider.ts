// Where this DSH sends what an agent reads and writes: to its model provider, and perhaps to a telemetry collector.
import type { Context } from '@deepseek-ai/cordis'
import { launchVariable } from './launch.ts'
import { optionalService, requiredService } from './services.ts'

export const DEEPSEEK_PROVIDER = 'deepseek-official'
const DEEPSEEK_PLUGIN = '@deepseek-ai/dsh-llm-deepseek'

/** On 0.2 a field that can be edited in place is read with `get`. */
type Field = string | { get(): string | undefined } | undefined
interface DeepSeekConfig {
  baseURL?: Field
  apiKeyEnv?: Field
}

export interface ProviderAccount {
  baseUrl: string
  /** The name of the credential that holds the key. */
  keyName: string
}

/** Undefined unless the given provider, or else the default one, is DSH's own adapter for DeepSeek. */
export function deepSeekAccount(ctx: Context, provider?: string): ProviderAccount | undefined {
  const chosen = provider ?? requiredService(ctx, 'agentDefaultModel').currentSelection().provider
  const rows = [...(optionalService(ctx, 'loader')?.entries() ?? [])]
  const row = rows.find(({ options, disabled }) => options.name === DEEPSEEK_PLUGIN && !disabled) as
    | { fiber?: { config?: DeepSeekConfig } }
    | undefined
  // On rc.8 the settings file overrides the row.
  const settings = ctx.get('settings') as { get?(section: string): DeepSeekConfig | undefined } | undefined
  const config = settings?.get?.('llm-deepseek') ?? row?.fiber?.config
  if (chosen !== DEEPSEEK_PROVIDER || !config) return undefined
  const read = (field: Field): string | undefined => (typeof field === 'object' ? field.get() : field)
  return {
    baseUrl: read(config.baseURL) ?? launchVariable(ctx, 'DEEPSEEK_BASE_URL') ?? 'https://api.deepseek.com',
    keyName: read(config.apiKeyEnv) ?? 'DEEPSEEK_API_KEY',
  }
}

/** The switch is process-wide, so it covers remote runs too. */
export function exportsTelemetry(ctx: Context): boolean {
  const telemetry = ctx.get('sessionTelemetry') as { sharing?: string } | undefined
  return telemetry !== undefined && telemetry.sharing !== 'disabled'
}

/** DSH's packages share one version. It is for display: features are probed one by one. */
export async function dshVersion(): Promise<string | undefined> {
  const llm: { APP_IDENTITY?: { version: string } } = await import('@deepseek-ai/dsh-llm')
  return llm.APP_IDENTITY?.version
}
