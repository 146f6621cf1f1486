// Where this DSH sends what an agent reads and writes: to its model provider, and perhaps to a telemetry collector.
import type { Context } from '@deepseek-ai/cordis'
import { launchVariable } from './launch.ts'
import { optionalService, requiredService } from './services.ts'

export const DEEPSEEK_PROVIDER = 'deepseek-official'
const DEFAULT_KEY_NAME = 'DEEPSEEK_API_KEY'

/** On 0.2 a field that can be edited in place is read with `get`. */
type Field = string | { get(): string | undefined } | undefined
interface AdapterConfig {
  baseURL?: Field
  apiKeyEnv?: Field
  providers?: Record<string, AdapterConfig | undefined>
}

export interface ProviderAccount {
  baseUrl: string
  /** The name of the credential that holds the key. */
  keyName: string
}

/** Undefined unless the given provider, or else the default one, is DSH's own adapter for DeepSeek. */
export function deepSeekAccount(ctx: Context, provider?: string): ProviderAccount | undefined {
  const chosen = provider ?? requiredService(ctx, 'agentDefaultModel').currentSelection().provider
  const config = adapterConfig(ctx, 'llm-deepseek')
  if (chosen !== DEEPSEEK_PROVIDER || !config) return undefined
  return {
    baseUrl: read(config.baseURL) ?? launchVariable(ctx, 'DEEPSEEK_BASE_URL') ?? 'https://api.deepseek.com',
    keyName: read(config.apiKeyEnv) ?? DEFAULT_KEY_NAME,
  }
}

/** The credentials that DSH's own model adapters are set to use. */
export function modelKeyNames(ctx: Context): string[] {
  const profiles = [
    adapterConfig(ctx, 'llm-deepseek'),
    ...Object.values(adapterConfig(ctx, 'llm-pi-ai')?.providers ?? {}),
  ]
  return [DEFAULT_KEY_NAME, ...profiles.flatMap(profile => read(profile?.apiKeyEnv) ?? [])]
}

function adapterConfig(ctx: Context, adapter: string): AdapterConfig | undefined {
  const rows = [...(optionalService(ctx, 'loader')?.entries() ?? [])]
  const row = rows.find(({ options, disabled }) => options.name === `@deepseek-ai/dsh-${adapter}` && !disabled) as
    | { fiber?: { config?: AdapterConfig } }
    | undefined
  // On rc.8 the settings file overrides the row.
  const settings = ctx.reflect.get('settings') as { get?(section: string): AdapterConfig | undefined } | undefined
  return settings?.get?.(adapter) ?? row?.fiber?.config
}

function read(field: Field): string | undefined {
  return typeof field === 'object' ? field.get() : field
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
