// The DSH session of each task. The official plugin kept no record of its own but the form of its session ids.
import { randomUUID } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { storedSessionIds } from '@workhitch/dsh-host'
import type { AgentRqNetwork } from './outgoing.ts'

export class Sessions {
  readonly #ctx: Context
  readonly #network: AgentRqNetwork
  /** By task id. Listed at the first need, since that reads every session that DSH has stored. */
  #stored?: Promise<Map<string | undefined, string>>

  constructor(ctx: Context, network: AgentRqNetwork) {
    this.#ctx = ctx
    this.#network = network
  }

  /** An untouched task has no history to look for. */
  async find(taskId: string, { isUntouched = false } = {}): Promise<string | undefined> {
    const own = this.#network.sessionOf(taskId)
    if (own || isUntouched) return own
    // One unreadable session must not keep all tasks from running.
    this.#stored ??= storedSessionIds(this.#ctx)
      .catch(() => [])
      .then(ids => new Map(ids.map(id => [/^agentrq-task-(\w+)-/.exec(id)?.[1], id])))
    return (await this.#stored).get(taskId)
  }
}

export function newSessionId(taskId: string): string {
  return `agentrq-task-${taskId}-${randomUUID()}`
}
