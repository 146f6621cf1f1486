// The `workhitchTaskTools` service: all that a package with tools sees of the registry.
import type {} from '@deepseek-ai/cordis'
import type { ToolDefinition, ToolExecution } from '@deepseek-ai/dsh-tools'
import type { Run } from '@workhitch/dsh-core'

/** Tools, and who gets them. */
export interface Declaration {
  /** Made with DSH's `defineTool`. */
  tools: ToolDefinition[]
  /** Roles as the network's server delivers them. `any` includes runs without a role. */
  roles: string[] | 'any'
  /** A short, constant part of the system prompt, for the agents that get the tools. */
  guidance?: string
  /** The network whose runs get the tools; with roles `any`, also those that share its tools. Unset: every network. */
  network?: string
  /** Also for the subagents that such a run starts, until it ends. */
  subagents?: boolean
  /** Also for a person's own turns on this machine. */
  local?: boolean
}

export interface TaskTools {
  /** Call it inside `ctx.effect`. Throws if some run would get two tools of one name. */
  declare(declaration: Declaration): () => void
  /** The run that a call is made for, by its agent or a subagent. A local call has none. */
  runOf(exec: Pick<ToolExecution, 'agent'>): Run | undefined
  /** Shows the call to a person, on the run's network or locally. Throws unless they allow it. */
  requireApproval(exec: ToolExecution, reason: string): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    workhitchTaskTools: TaskTools
  }
}
