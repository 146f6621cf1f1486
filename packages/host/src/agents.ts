// Gets a live agent for a session id: the one that is already live, the stored one resumed, or a new one.
import type { Context } from '@deepseek-ai/cordis'
import { type Agent, type CreateAgentOptions, installModelSelection, type ModelSelection } from '@deepseek-ai/dsh-agent'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { optionalService, requiredService } from './services.ts'
import { readStoredSession, recordedModel, recordedPreset } from './stored-session.ts'

/** What a new session is made with. A stored one keeps what it recorded. */
export interface AgentRequest {
  sessionId: string
  cwd: string
  provider?: string
  model?: string
}

export interface OpenedAgent {
  agent: Agent
  isNew: boolean
  /** Does nothing for an agent that is only borrowed from another plugin, such as the Web UI. */
  dispose(): Promise<void>
}

export async function openAgent(ctx: Context, request: AgentRequest): Promise<OpenedAgent> {
  const id = request.sessionId as SessionId
  const borrow = (): OpenedAgent | undefined => {
    const agent = ctx.agents.get(id)
    return agent && { agent, isNew: false, dispose: () => Promise.resolve() }
  }
  try {
    return borrow() ?? (await resumeOrCreate(ctx, id, request))
  } catch (error) {
    // Another plugin may have opened the session meanwhile.
    const borrowed = borrow()
    if (!borrowed) throw error
    return borrowed
  }
}

async function resumeOrCreate(ctx: Context, id: SessionId, request: AgentRequest): Promise<OpenedAgent> {
  const stored = await readStoredSession(ctx, id).catch((cause: unknown) => {
    throw new Error(`the log of DSH session ${id} cannot be read; restore it, or move it away to start afresh`, {
      cause,
    })
  })
  const presets = optionalService(ctx, 'agentPresets')
  const preset = (await presets?.resolve(stored && recordedPreset(stored)))?.id
  const selection = (stored && recordedModel(stored)) ?? requestedModel(ctx, request)
  const options: Pick<CreateAgentOptions, 'agentOptions' | 'setup'> = {
    // Late 0.2 reads the selection from here and ignores the one installed below; earlier hosts need both.
    agentOptions: { ...selection },
    async setup(scope) {
      installModelSelection(scope, { current: selection, assembled: undefined })
      await presets?.mount(scope, preset)
    },
  }
  const meta = { cwd: request.cwd, ...(preset && { agentPreset: preset }) }
  const handle = stored
    ? await ctx.agents.resume({ resumeSessionId: id, ...options })
    : await ctx.agents.create({ sessionId: id, meta, ...options })
  return { agent: handle.agent, isNew: !stored, dispose: () => handle.dispose() }
}

export function requestedModel(
  ctx: Context,
  { provider, model }: Pick<AgentRequest, 'provider' | 'model'>,
): ModelSelection {
  const preferred = requiredService(ctx, 'agentDefaultModel').currentSelection()
  // The default's reasoning effort belongs to the default's model.
  return provider || model ? { provider: provider ?? preferred.provider, model: model ?? preferred.model } : preferred
}

export function permissionNames(ctx: Context): string[] {
  return requiredService(ctx, 'permissionPresets').names
}

export function setPermission(ctx: Context, agent: Agent, name: string): void {
  requiredService(ctx, 'permissionPresets').set(agent.session, name)
}

/** Titles a session and files it under its directory's workspace, as far as the profile has those services. */
export async function presentSession(ctx: Context, agent: Agent, title: string, cwd: string): Promise<void> {
  optionalService(ctx, 'sessionTitle')?.rename(agent.session, title)
  const workspace = await optionalService(ctx, 'workspaceRegistry')?.create(cwd)
  await workspace?.attachSession(agent.id)
}

/** Aborts the turn under way, and leaves the inbox as it is. */
export function cancelTurn(agent: Agent, kind: 'user' | 'parent' = 'user'): void {
  // Frozen, or `fetch` adds a stack to the cause, and DSH then fails to log the turn's end.
  agent.cancel(Object.freeze({ kind }), { keepInbox: true })
}
