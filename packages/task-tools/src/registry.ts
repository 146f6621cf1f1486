// Keeps each agent's tools in step with the declarations, and checks every call against them again.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { ToolDefinition, ToolExecution } from '@deepseek-ai/dsh-tools'
import type { Run } from '@workhitch/dsh-core'
import { requestApproval } from '@workhitch/dsh-host'
import { Redactor, Reporter } from '@workhitch/dsh-link'
import { followCallers } from './callers.ts'
import { type Caller, clashOf, declarationsFor, isFor } from './policy.ts'
import type { Declaration, TaskTools } from './service.ts'

/** What is registered with DSH, and how to take it back. A string stands for the hiding of that name. */
type Registered = Map<ToolDefinition | string, () => void>

const NOT_APPROVED = {
  rejected: "its approval was denied, by a person or by this session's approval policy",
  cancelled: 'nobody gave its approval in time',
  unavailable: 'it needs approval, and nobody can be asked here',
}

export class Registry implements TaskTools {
  readonly #ctx: Context
  readonly #agents: Context['agents']
  readonly #tools: Context['tools']
  readonly #callerOf: (agent: Agent) => Caller
  readonly #reporter = new Reporter(new Redactor())
  /** Oldest first, each with its tools guarded. */
  readonly #declarations = new Set<Declaration>()
  /** Local tools are registered for the whole process, so that the Web UI can draw their cards in stored sessions. */
  readonly #shared: Registered = new Map()
  readonly #ofAgent = new WeakMap<Agent, Registered>()

  constructor(ctx: Context) {
    this.#ctx = ctx
    this.#agents = ctx.agents
    this.#tools = ctx.tools
    this.#callerOf = followCallers(ctx, agent => this.#equip(agent))
  }

  declare(given: Declaration): () => void {
    if (given.roles !== 'any' && !Array.isArray(given.roles)) {
      throw new TypeError('task tools need roles: give a list of role names, or "any"')
    }
    const clash = [...this.#declarations].map(other => clashOf(other, given)).find(Boolean)
    if (clash) throw new Error(`the task tool "${clash}" is declared twice for the same runs: rename one of them`)
    const declaration = { ...given, tools: given.tools.map(tool => this.#guarded(tool, given)) }
    this.#declarations.add(declaration)
    this.#equipAll()
    return () => {
      if (this.#declarations.delete(declaration)) this.#equipAll()
    }
  }

  runOf({ agent }: Pick<ToolExecution, 'agent'>): Run | undefined {
    const caller = agent && this.#callerOf(agent)
    return caller?.kind === 'remote' ? caller.run : undefined
  }

  async requireApproval(exec: ToolExecution, reason: string): Promise<void> {
    const outcome = await requestApproval(this.#ctx, exec, reason)
    if (outcome !== 'allowed-once') throw new Error(`${exec.name} was not run: ${NOT_APPROVED[outcome]}.`)
  }

  /** Two rows of one network give the same guidance, and it is said once. */
  guidanceFor(agent: Agent): string {
    const declarations = declarationsFor(this.#declarations, this.#callerOf(agent))
    return [...new Set(declarations.flatMap(({ guidance }) => guidance ?? []))].join('\n\n')
  }

  close(): void {
    this.#declarations.clear()
    this.#equipAll()
  }

  #guarded(tool: ToolDefinition, declaration: Declaration): ToolDefinition {
    return {
      ...tool,
      execute: async (args, exec) => {
        const caller: Caller = exec.agent ? this.#callerOf(exec.agent) : { kind: 'local', isSubagent: false }
        if ((caller.kind === 'remote' && !caller.run) || !isFor(declaration, caller)) {
          throw new Error(`TOOL_NOT_ALLOWED: ${tool.name} is not among the tools of your role in this turn.`)
        }
        return tool.execute(args, exec)
      },
    }
  }

  #toolsFor(caller: Caller): Map<string, ToolDefinition> {
    const tools = declarationsFor(this.#declarations, caller).flatMap(declaration => declaration.tools)
    return new Map(tools.toReversed().map(tool => [tool.name, tool]))
  }

  #equipAll(): void {
    this.#settle(this.#shared, this.#tools, [...this.#toolsFor({ kind: 'local', isSubagent: false }).values()])
    for (const agent of this.#agents.list()) this.#equip(agent)
  }

  #equip(agent: Agent): void {
    const wanted = this.#toolsFor(this.#callerOf(agent))
    const own = [...wanted.values()].filter(tool => !this.#shared.has(tool))
    const hidden = Array.from(this.#shared.keys(), nameOf).filter(name => !wanted.has(name))
    const registered = this.#ofAgent.get(agent) ?? new Map()
    this.#ofAgent.set(agent, registered)
    this.#settle(registered, agent.ctx.tools, [...own, ...hidden])
  }

  /** Touches only what differs, so that an unchanged role leaves the prompt, and the provider's cache, as it is. */
  #settle(registered: Registered, tools: Context['tools'], wanted: (ToolDefinition | string)[]): void {
    for (const [entry, dispose] of registered) {
      if (wanted.includes(entry)) continue
      registered.delete(entry)
      dispose()
    }
    for (const entry of wanted.filter(other => !registered.has(other))) {
      this.#reporter.contain(`set up the task tool ${nameOf(entry)}`, () =>
        registered.set(entry, typeof entry === 'string' ? tools.restrict({ deny: [entry] }) : tools.register(entry)),
      )
    }
  }
}

function nameOf(entry: ToolDefinition | string): string {
  return typeof entry === 'string' ? entry : entry.name
}
