// What this network keeps in the core's journal: the data of a run, and its own outbox entries.
import type { Network } from '@workhitch/dsh-core'

export interface RunData {
  /** The place in the task's thread up to which the run's message reaches. */
  cursor: number
}

/** Fields that the model adds, such as `attachments`, go along. */
export type Write =
  | { action: 'reply'; payload: { taskId: string; text: string } }
  | { action: 'updateStatus'; payload: { taskId: string; status: string } }

/** `key` is unique. */
export type Outgoing = Write & { key: string }

/** Marks the plugin's own words, which the thread shows under the agent's name. */
export function notice(text: string): string {
  return `[Worker] ${text}`
}

/** A conversation is a task, and has its id. */
export type AgentRqNetwork = Network<RunData, Outgoing>
