// Keeps remote runs, their subagents and their jobs away from the host's secrets. Local agents pass untouched.
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import {
  currentProfile,
  interceptFiles,
  interceptPrograms,
  type ProgramRules,
  type SandboxPolicy,
  sandboxPolicyOf,
  sandboxRunner,
  sharedAgentPaths,
  spillFolderName,
  spillRoots,
} from '@workhitch/dsh-host'
import { attachmentFolder } from '../attachments.ts'
import type { Conversation } from '../conversation.ts'
import type { Surroundings } from '../surroundings.ts'
import { filterTools } from '../tool-filter.ts'
import { Tasks } from '../waiting.ts'
import type { FenceConfig } from './config.ts'
import { allowedEnvironment } from './environment.ts'
import { FencedFiles } from './files.ts'
import { InspectorBlock } from './inspector.ts'
import { Layout } from './layout.ts'
import type { Mechanism } from './mechanisms.ts'
import { type FenceVerdict, probeFence } from './probe.ts'
import { realPath, type RegionTree } from './regions.ts'

/** They run the model's code inside DSH, read other sessions, or share a server process with local sessions. */
const UNFENCEABLE_TOOL = /^(workflow|run_code|lsp|cordis_.+|session_(search|trace|event_.+))$/
const PROGRAM_TOOL = /^(bash|pwsh|grep|glob|terminal_.+)$/
const NO_PROGRAMS = 'Remote work cannot start programs on this machine, because they cannot be confined here.'

/** What a conversation's agent shares with its subagents. */
interface Yard {
  conversation: Conversation
  sessionIds: Set<string>
  tempFolder?: string
}

export function layoutOf(ctx: Context, config: FenceConfig): Layout {
  return new Layout(config, { hidden: [currentProfile(ctx).home, ...spillRoots(ctx)], shared: sharedAgentPaths(ctx) })
}

export class Fence {
  /** By network id. */
  readonly verdicts = new Map<string, FenceVerdict>()
  readonly #around: Surroundings
  readonly #conversationOf: (agent: Agent) => Conversation | undefined
  readonly #mechanisms = new Map<string, Mechanism | undefined>()
  /** Remembered for each agent, so that a subagent stays fenced when the one that started it is gone. */
  readonly #yards = new WeakMap<Agent, Yard>()
  readonly #policies = new WeakMap<Agent, { seq: number; policy: SandboxPolicy }>()
  readonly #withTempFolder = new Set<Yard>()
  readonly #inspector = new InspectorBlock()
  readonly #tasks: Tasks
  readonly #restores: (() => void)[] = []
  #layout?: Layout
  #spillRoots: string[] = []

  constructor(around: Surroundings, conversationOf: (agent: Agent) => Conversation | undefined) {
    this.#around = around
    this.#conversationOf = conversationOf
    this.#tasks = new Tasks((doing, error) => around.reporter.fault(doing, error))
  }

  /** Raises the fence if it is not up yet, and tries it. Await this before a network's first run. */
  async prove(network: string, workspace: string | undefined): Promise<FenceVerdict> {
    const { ctx, folder } = this.#around
    const layout = (this.#layout ??= this.#raise())
    const runner = (root: string): Promise<readonly string[]> => sandboxRunner(ctx, root)
    const { verdict, mechanism } = await probeFence({ layout, runner, workspace, folder })
    this.verdicts.set(network, verdict)
    this.#mechanisms.set(network, mechanism)
    if (mechanism?.name === 'landlock') this.#inspector.ensure()
    return verdict
  }

  /** Call it when no remote agent is left. */
  async close(): Promise<void> {
    for (const restore of this.#restores) restore()
    for (const yard of this.#withTempFolder) this.#clear(yard)
    await Promise.all([this.#tasks.settled(), this.#inspector.close()])
  }

  #raise(): Layout {
    const { ctx, config } = this.#around
    this.#spillRoots = spillRoots(ctx)
    const layout = layoutOf(ctx, config.fence)
    this.#restores.push(
      interceptPrograms(ctx, agent => {
        const yard = this.#yardOf(agent)
        return yard && this.#programRules(layout, yard)
      }),
      interceptFiles(ctx, (agent, usual) => {
        const fenced = this.#fenced(agent)
        return fenced && new FencedFiles(usual, () => this.#regions(layout, fenced.yard, fenced.policy))
      }),
    )
    filterTools(ctx, (agent, tool) => this.#refusal(agent, tool))
    ctx.on('agent/created', ({ agent }) => void this.#yardOf(agent))
    ctx.on('agent/disposed', ({ agent }) => {
      const yard = this.#yards.get(agent)
      if (yard?.conversation.agent === agent) this.#clear(yard)
    })
    return layout
  }

  #yardOf(agent: Agent): Yard | undefined {
    const known = this.#yards.get(agent)
    if (known) return known
    const { parentSession, origin } = agent.session.header
    const parent = origin === 'subagent' && parentSession ? this.#around.ctx.agents.get(parentSession) : undefined
    const conversation = this.#conversationOf(agent)
    const yard = (parent && this.#yardOf(parent)) ?? (conversation && { conversation, sessionIds: new Set<string>() })
    if (!yard) return undefined
    yard.sessionIds.add(agent.id)
    this.#yards.set(agent, yard)
    return yard
  }

  /** Nothing for a local agent, or for one whose network's row grants full access. */
  #fenced(agent: Agent): { yard: Yard; policy: SandboxPolicy } | undefined {
    const yard = this.#yardOf(agent)
    const policy = yard && this.#policyOf(agent)
    return policy && policy.mode !== 'danger-full-access' ? { yard, policy } : undefined
  }

  /** DSH works it out from the session's whole log, so it holds until the log grows. */
  #policyOf(agent: Agent): SandboxPolicy {
    const { seq } = agent.session
    const known = this.#policies.get(agent)
    const policy = known?.seq === seq ? known.policy : sandboxPolicyOf(this.#around.ctx, agent)
    this.#policies.set(agent, { seq, policy })
    return policy
  }

  #refusal(agent: Agent, tool: string): string | undefined {
    const yard = this.#yardOf(agent)
    if (!yard || this.#around.config.fence.acceptHostAccess) return undefined
    const lacksFence = PROGRAM_TOOL.test(tool) && !this.#mechanisms.get(yard.conversation.network)
    if (!(lacksFence || UNFENCEABLE_TOOL.test(tool)) || !this.#fenced(agent)) return undefined
    return lacksFence ? NO_PROGRAMS : `Remote work cannot use ${tool}, because it cannot be confined.`
  }

  #programRules(layout: Layout, yard: Yard): ProgramRules {
    const { fence } = this.#around.config
    return {
      environment: () => allowedEnvironment(fence, this.#tempFolderOf(yard)),
      confine: (argv, policy) => {
        if (policy.mode === 'danger-full-access') return undefined
        const mechanism = this.#mechanisms.get(yard.conversation.network)
        if (!mechanism && fence.acceptHostAccess) return undefined
        if (!mechanism) throw new Error(NO_PROGRAMS)
        if (mechanism.name === 'landlock') this.#inspector.ensure()
        this.#tempFolderOf(yard)
        // DSH chooses the program, and may have installed it somewhere hidden.
        const program = argv.slice(0, 1).filter(isAbsolute).map(realPath)
        const regions = this.#regions(layout, yard, policy, [...program, ...(mechanism.needs ?? [])])
        return [...mechanism.prefix(regions), ...argv]
      },
    }
  }

  #regions(layout: Layout, yard: Yard, policy: SandboxPolicy, programs: string[] = []): RegionTree {
    const spills = [...yard.sessionIds].flatMap(id => this.#spillRoots.map(root => join(root, spillFolderName(id))))
    const attachments = attachmentFolder(this.#around, yard.conversation.agent.id)
    return layout.regions({
      workspace: policy.workspaceRoot,
      isReadOnly: policy.mode === 'read-only',
      readable: [attachments, ...spills, ...programs],
      tempFolder: yard.tempFolder,
    })
  }

  #tempFolderOf(yard: Yard): string {
    // A temp cleaner may have removed it.
    if (yard.tempFolder) mkdirSync(yard.tempFolder, { recursive: true, mode: 0o700 })
    this.#withTempFolder.add(yard)
    return (yard.tempFolder ??= realpathSync(mkdtempSync(join(tmpdir(), 'workhitch-run-'))))
  }

  #clear(yard: Yard): void {
    if (!this.#withTempFolder.delete(yard) || !yard.tempFolder) return
    this.#tasks.run('remove a temp folder', rm(yard.tempFolder, { recursive: true, force: true, maxRetries: 3 }))
  }
}
