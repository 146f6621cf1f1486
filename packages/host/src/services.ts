// The parts of DSH's services that Workhitch calls, as structural types that cover 0.1.0-rc.8 and 0.2.
// A member that only one line has is optional, and its presence is the feature probe.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, ModelSelection } from '@deepseek-ai/dsh-agent'
import type { Session, SessionEvent, SessionHeader } from '@deepseek-ai/dsh-session'
import type { ApprovalOutcome, QuestionAnswers, QuestionPrompt } from './prompts.ts'

export interface Job {
  id: string
  status: string
  startedAt: number
  /** The owner's session: `ownerSession` on rc.8, `owner` on 0.2. */
  ownerSession?: string
  owner?: string
}

export interface SandboxPolicy {
  mode: 'read-only' | 'workspace-write' | 'danger-full-access'
  /** With links resolved. */
  workspaceRoot: string
  sessionId?: string
}

interface Services {
  sandbox: { confine(argv: string[], policy: SandboxPolicy): { argv: string[] } | Promise<{ argv: string[] }> }
  sandboxPolicy: { resolve(request: { session: Session }): SandboxPolicy }
  spillStore: { root?: string }
  agentDefaultModel: { currentSelection(): ModelSelection }
  agentPresets: { resolve(id?: string): Promise<{ id: string }>; mount(scope: Context, id?: string): Promise<unknown> }
  permissionPresets: { names: string[]; set(session: Session, name: string): void }
  sessionTitle: { rename(session: Session, title: string): unknown }
  workspaceRegistry: { create(path: string): Promise<{ attachSession(id: string): Promise<void> }> }
  jobs: {
    list(caller: Agent | string): Job[]
    kill(id: string, caller: Agent | string, reason: string): unknown
    start(job: { kind: string; label: string; owner?: Agent | string; run(): object }): string
    readAt?: unknown
  }
  approval: { request(prompt: object): Promise<ApprovalOutcome> }
  fs: {
    resolve(path: string, options: { cwd?: string; signal: AbortSignal }): Promise<object>
    readBytes(target: object, signal: AbortSignal, maxBytes: number): Promise<Uint8Array>
  }
  sessionPersistence:
    | { stat?: undefined; inspect(id: string): Promise<{ meta: SessionHeader; events: readonly SessionEvent[] }> }
    | {
        stat(id: string): Promise<unknown>
        open(
          id: string,
          mode: 'read',
        ): Promise<{
          header: SessionHeader
          read(): Promise<{ events: readonly SessionEvent[] }>
          close(): Promise<void>
        }>
      }
  launchEnvironment: { getFrom(name: string, sources: string[]): { value: string } | undefined }
  appExit: (code: number) => void
  profileContext: { name: string; home: string }
  loader: { await(): Promise<void>; entries(): Iterable<{ options: { name: string }; disabled: boolean }> }
  userQuestions: { ask: (prompt: QuestionPrompt) => Promise<QuestionAnswers>; registerProvider?: unknown }
  connection: {
    rpc: {
      handle(
        channel: string,
        handler: (endpoint: string, payload: unknown) => Promise<unknown>,
        options: { authority: 'loopback' },
      ): unknown
    }
    fetch?: {
      register(route: {
        path: string
        methods: string[]
        requestBody: 'buffered'
        fetch(request: Request): Promise<Response>
      }): unknown
    }
  }
  credentials: {
    resolve(name: string): Promise<{ value: string; source: string } | undefined>
    describe(name: string): Promise<{ writable: boolean }>
    set(name: string, value: string): Promise<void>
    unset(name: string): Promise<void>
  }
}

/** Naming a service in `inject` would stop the boot of a profile that lacks it. */
export function optionalService<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] | undefined {
  // `ctx.get` is the same call, but Cordis captures a stack trace for each use of such a shorthand.
  return ctx.reflect.get(name as string) as Services[Name] | undefined
}

export function requiredService<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] {
  const service = optionalService(ctx, name)
  if (!service) throw new Error(`this DSH profile has no "${name}" service: base it on @deepseek-ai/dsh-base`)
  return service
}

/** Listens to an event that the installed DSH's types may not declare. */
export function listen<Args extends unknown[]>(
  ctx: Context,
  event: string,
  listener: (...args: Args) => unknown,
  options?: { prepend: boolean },
): () => void {
  return ctx.on(event as 'internal/service', listener as () => void, options)
}
