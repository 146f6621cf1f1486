// The seams through which an agent reaches the machine: the sandbox, the subprocess runtime and the file system.
import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { currentProfile, launchVariable } from './launch.ts'
import { optionalService, requiredService, type SandboxPolicy } from './services.ts'
import { call, type Restore, wrapService } from './wrap-service.ts'

export type { SandboxPolicy }

/** `undefined` keeps a variable of DSH's own environment from the program. */
export type EnvironmentChanges = Record<string, string | undefined>

/** How one agent's programs are started. */
export interface ProgramRules {
  /** The command line to run in place of this one. `undefined` leaves it as DSH would have it. */
  confine(argv: readonly string[], policy: SandboxPolicy): string[] | undefined
  environment(): EnvironmentChanges
}

export interface FileTarget {
  /** For the local backend, the real path. */
  targetKey: string
  displayPath: string
}

export interface WriteOutcome {
  version: string
}

/** The methods of `ctx.fs` that find a file or touch its content. */
export interface FileSystem {
  /** Undefined for a backend that lets an agent write anywhere. */
  readonly sandboxMode?: string
  resolve(path: string, ...rest: unknown[]): Promise<FileTarget>
  stat(target: FileTarget, ...rest: unknown[]): Promise<{ version: string; type: string } | undefined>
  readText(target: FileTarget, ...rest: unknown[]): Promise<string>
  streamText(target: FileTarget, ...rest: unknown[]): Promise<AsyncIterable<string>>
  readBytes(target: FileTarget, ...rest: unknown[]): Promise<Uint8Array>
  listDir(target: FileTarget, ...rest: unknown[]): Promise<unknown>
  writeText(target: FileTarget, content: string, ...rest: unknown[]): Promise<WriteOutcome>
  editText(target: FileTarget, edit: unknown, expected?: WriteOutcome, ...rest: unknown[]): Promise<WriteOutcome>
}

interface Confined {
  argv: readonly string[]
}

interface SpawnSpec extends Confined {
  env?: EnvironmentChanges
}

const FILE_METHODS = [
  'readText',
  'streamText',
  'readBytes',
  'listDir',
  'writeText',
  'editText',
  'resolve',
  'stat',
] as const
type FileMethod = (typeof FILE_METHODS)[number]

/** Applies the rules to every program started for an agent that has some. Returns the undoing. */
export function interceptPrograms(ctx: Context, rulesOf: (agent: Agent) => ProgramRules | undefined): Restore {
  const { agents } = ctx
  const confined = new WeakSet<readonly string[]>()

  const prepare = (agent: Agent, rules: ProgramRules, spec: SpawnSpec): Required<SpawnSpec> => {
    // A shell command that did not pass the sandbox was granted full access. Others, such as ripgrep, never pass it.
    const isSettled = confined.has(spec.argv) || spec.env?.DSH_SHELL !== undefined
    const argv = (!isSettled && rules.confine(spec.argv, sandboxPolicyOf(ctx, agent))) || spec.argv
    return { ...spec, argv, env: { ...rules.environment(), ...spec.env } }
  }

  const restoreSandbox = wrapService(ctx, 'sandbox', ['confine'], (original, self, _name, args) => {
    const [argv, policy] = args as [string[], SandboxPolicy]
    const agent = (policy.sessionId && agents.get(policy.sessionId as SessionId)) || agents.currentInitiator()
    const replacement = agent && rulesOf(agent)?.confine(argv, policy)
    const replace = (usual: Confined): Confined => {
      confined.add(replacement ?? usual.argv)
      return replacement ? { ...usual, argv: replacement } : usual
    }
    // 0.2 answers with a promise.
    const usual = call(original.confine, self, args) as Confined | Promise<Confined>
    return usual instanceof Promise ? usual.then(replace) : replace(usual)
  })

  const restoreSubprocess = wrapService(ctx, 'subprocess', ['spawn', 'spawnTerminal'], (original, self, name, args) => {
    const agent = agents.currentInitiator()
    const rules = agent && rulesOf(agent)
    if (!rules) return call(original[name], self, args)
    const spec = prepare(agent, rules, args[0] as SpawnSpec)
    return name === 'spawn'
      ? call(original.spawn, spillingInto(self, spillFolder(ctx, agent.id)), [spec])
      : call(original.spawnTerminal, self, [withoutUnset(spec)])
  })

  return () => [restoreSandbox, restoreSubprocess].forEach(restore => restore())
}

/** Sends an agent's file operations through a stand-in for the file system, if it has one. Returns the undoing. */
export function interceptFiles(
  ctx: Context,
  standInFor: (agent: Agent, usual: FileSystem) => Pick<FileSystem, FileMethod> | undefined,
): Restore {
  // Cordis makes a context for each call through its proxy, and each step has dozens of file operations.
  const agents = (Reflect.get(ctx.agents, Symbol.for('cordis.original')) ?? ctx.agents) as Context['agents']
  return wrapService(ctx, 'fs', FILE_METHODS, (original, self, name, args) => {
    const agent = agents.currentInitiator()
    // A proxy, since most calls need none of its members, or one.
    const usual = new Proxy({} as FileSystem, {
      get: (_, member: FileMethod) => original[member]?.bind(self) ?? (self as FileSystem)[member],
    })
    const standIn = agent && standInFor(agent, usual)
    return standIn ? call(standIn[name], standIn, args) : call(original[name], self, args)
  })
}

export function sandboxPolicyOf(ctx: Context, agent: Agent): SandboxPolicy {
  return requiredService(ctx, 'sandboxPolicy').resolve({ session: agent.session })
}

/** The command line that DSH's sandbox puts before a command. Rejects where the host has no sandbox. */
export async function sandboxRunner(ctx: Context, workspaceRoot: string): Promise<readonly string[]> {
  const sandbox = requiredService(ctx, 'sandbox')
  return (await ctx.agents.withoutInitiator(() => sandbox.confine([], { mode: 'workspace-write', workspaceRoot }))).argv
}

/** Where DSH finds skills and instructions for every agent, and the packages that may bring more. */
export function sharedAgentPaths(ctx: Context): string[] {
  const { home, name } = currentProfile(ctx)
  const agentsHome = launchVariable(ctx, 'DSH_AGENTS_HOME') ?? join(homedir(), '.agents')
  const inHome = ['skills', 'AGENTS.md', join('profiles', name, 'node_modules')].map(path => join(home, path))
  return [...inHome, join(agentsHome, 'skills')]
}

/** The folders of overlong tool results: this process's, and those that earlier ones left. */
export function spillRoots(ctx: Context): string[] {
  const earlier = readdirSync(tmpdir()).filter(name => name.startsWith('dsh-spill-'))
  const current = optionalService(ctx, 'spillStore')?.root
  return [...new Set([...earlier.map(name => join(tmpdir(), name)), ...(current ? [current] : [])])]
}

/** The name of a session's folder in a spill root. */
export function spillFolderName(sessionId: string): string {
  return `session-${createHash('sha256').update(sessionId).digest('hex').slice(0, 12)}`
}

function spillFolder(ctx: Context, sessionId: string): string | undefined {
  const root = optionalService(ctx, 'spillStore')?.root
  return root && join(root, spillFolderName(sessionId))
}

/** The runtime keeps all sessions' overlong output in one folder, unless it is told of another. */
function spillingInto(runtime: object, spillDir: string | undefined): object {
  if (!spillDir) return runtime
  mkdirSync(spillDir, { recursive: true, mode: 0o700 })
  const internals = { ...(runtime as { internals?: object }).internals, spillDir }
  return Object.create(runtime, { internals: { value: internals } }) as object
}

/** A terminal would get the word "undefined" as the value of each variable that is held back. */
function withoutUnset(spec: Required<SpawnSpec>): SpawnSpec {
  const unset = Object.keys(spec.env).flatMap(name => (spec.env[name] === undefined ? ['-u', name] : []))
  return process.platform === 'win32' ? spec : { ...spec, argv: ['/usr/bin/env', ...unset, ...spec.argv] }
}
