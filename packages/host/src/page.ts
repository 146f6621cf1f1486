// What a plugin's browser half needs of DSH's page. This file runs in the browser, so it imports no code.
import type { Context } from '@deepseek-ai/cordis'

export type CallResult =
  | { ok: true; value: unknown }
  | { ok: false; error: { code: string; message: string; details: object } }

export type Translate<Key extends string> = (key: Key, values?: Record<string, string | number>) => string

interface PageServices {
  connection: {
    rpc: { call(channel: string, endpoint: string, payload: unknown, signal?: AbortSignal): Promise<CallResult> }
  }
  locale: { register(namespace: string, dictionaries: Record<'en' | 'zh', object>): () => void }
  slots: {
    inject(name: string, register: () => () => void): void
    register(entry: { name: string; id: string; locale: string }, component: unknown): () => void
  }
  sessions: { open(id: string): void }
  /** Only 0.2 has it, and its presence is the probe for that page. */
  uiWorkspace: { openSession(id: string): void } | undefined
}

export function pageService<Name extends keyof PageServices>(ctx: Context, name: Name): PageServices[Name] {
  return ctx.get(name as string) as PageServices[Name]
}

/** Calls what `answerPage` registered under the name. */
export async function callHost(ctx: Context, name: string, payload: unknown, signal?: AbortSignal): Promise<unknown> {
  const [channel, endpoint] = pageService(ctx, 'uiWorkspace') ? ['/api', `${name}/call`] : [`/${name}`, 'call']
  const result = await pageService(ctx, 'connection').rpc.call(channel, endpoint, payload, signal)
  if (!result.ok) throw new Error(result.error.message)
  return result.value
}

/** Throws if the page does not know the session. */
export function showSession(ctx: Context, id: string): void {
  const workspace = pageService(ctx, 'uiWorkspace')
  if (workspace) workspace.openSession(id)
  else pageService(ctx, 'sessions').open(id)
}
