// The DSH session of each task. The official plugin kept no record of its own but the form of its session ids.
import { randomUUID } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { storedSessionIds } from '@workhitch/dsh-host'
import type { AgentRqNetwork } from './outgoing.ts'

export class Sessions {
  readonly #network: AgentRqNetwork
  /** By task id. Listed once, while the link connects. */
  readonly #stored: Promise<Map<string | undefined, string>>

  constructor(ctx: Context, network: AgentRqNetwork) {
    this.#network = network
    // One unreadable session must not keep all tasks from running.
    this.#stored = storedSessionIds(ctx)
      .catch(() => [])
      .then(ids => new Map(ids.map(id => [/^agentrq-task-(\w+)-/.exec(id)?.[1], id])))
  }

  async find(taskId: string): Promise<string | undefined> {
    return this.#network.sessionOf(taskId) ?? (await this.#stored).get(taskId)
  }
}

export function newSessionId(taskId: string): string {
  return `agentrq-task-${taskId}-${randomUUID()}`
}
