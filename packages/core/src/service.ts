// The `workhitch` service and its events: all that other plugins see of the core.
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { ApprovalOutcome, ApprovalPrompt, QuestionAnswers, QuestionPrompt } from '@workhitch/dsh-host'
import type { LinkStatus } from '@workhitch/dsh-link'
import type { NetworkDefinition } from './network.ts'
import type { Operator } from './operator/model.ts'
import type { Run, RunEvent, ToolCall } from './run.ts'

/** A run whose turn is under way. */
export interface ActiveRun {
  readonly run: Run
  readonly agent: Agent
  readonly cwd: string
  /** Aborts when the run ends. */
  readonly signal: AbortSignal
  /** A tool call of this turn that has no result yet. */
  toolCall(callId: string): ToolCall | undefined
  /** Frees the run's slot until the answer comes, then takes one again. */
  waitForPerson<Answer>(answer: Promise<Answer>): Promise<Answer>
}

/** Tools and prompt sections that act on one network's account. Runs of other networks do not get them. */
export interface Reservation {
  network: string
  toolPrefixes: string[]
  sections?: string[]
}

export interface Workhitch {
  readonly operator: Operator
  /** Where this profile's journal is, out of a remote run's reach. It may not exist yet. */
  readonly stateFolder: string
  /** Call it inside `ctx.effect`. Runs outlive the registration, so a row can be edited in mid-run. */
  register<Data, Message = never>(definition: NetworkDefinition<Data, Message>): () => Promise<void>
  /** Call it inside `ctx.effect`. */
  reserve(reservation: Reservation): () => void
  /** The run whose turn this very agent is in. A subagent or a local turn has none. */
  activeRun(agent: Agent): ActiveRun | undefined
  /** The id of the network that the agent, or the agent that delegated to it, works for. */
  networkOf(agent: Agent): string | undefined
  /** Whether the row of the agent's network lists this other one in `shareToolsOf`. */
  sharesToolsOf(agent: Agent, network: string): boolean
  /** Shows the state of a link that takes no work, and so is no network. */
  reportLink(id: string, status: LinkStatus): void
  /** Masks the value from now on in everything that is logged, stored or sent, until the result is called. */
  addSecret(secret: string): () => void
  /** Masks known secrets in every string of a JSON value. */
  redact<Value>(value: Value): Value
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    workhitch: Workhitch
  }

  interface Events {
    /** Each change of a link's state or cause. */
    'workhitch/link'(id: string, status: LinkStatus): void
    /** Every event of every run. `started` comes before the turn's tools and prompt are assembled. */
    'workhitch/run-event'(run: Run, event: RunEvent): void
    /** Waterfall. If no listener answers, the agent is told at once that nobody can approve. */
    'workhitch/approval'(
      active: ActiveRun,
      prompt: ApprovalPrompt,
      next: () => Promise<ApprovalOutcome>,
    ): Promise<ApprovalOutcome>
    /** Waterfall, for questions and plan reviews. If no listener answers, the agent is told at once. */
    'workhitch/question'(
      active: ActiveRun,
      prompt: QuestionPrompt,
      next: () => Promise<QuestionAnswers>,
    ): Promise<QuestionAnswers>
  }
}
