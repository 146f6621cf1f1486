// The two generations of the server: one tool for each action, or a few tools that take `{action, payload}`.
import type { Catalog } from '@workhitch/dsh-mcp-bridge'
import * as z from 'zod'

export type Generation = 'flat' | 'grouped'

const FLAT_NAMES = {
  get: 'getTask',
  create: 'createTask',
  updateStatus: 'updateTaskStatus',
  reply: 'reply',
  getAttachment: 'downloadAttachment',
  elicit: 'elicit',
}
/** An action on tasks, by its name in the grouped generation. */
export type Action = keyof typeof FLAT_NAMES
type Arguments = Record<string, unknown>

/** Undefined for a server that is no AgentRQ workspace. The account's supervisor has tools of the same names. */
export function generationOf({ tools }: Catalog): Generation | undefined {
  const names = new Set(tools.map(tool => tool.name))
  if (names.has('task')) return names.has('machines') ? undefined : 'grouped'
  return names.has('getTask') && names.has('reply') ? 'flat' : undefined
}

export function toCall(generation: Generation, action: Action, payload: Arguments): [name: string, args: Arguments] {
  if (generation === 'grouped') return ['task', { action, payload }]
  const { taskId, ...rest } = payload
  return [FLAT_NAMES[action], action === 'reply' ? { chatId: taskId, ...rest } : payload]
}

const Grouped = z.looseObject({ action: z.string(), payload: z.record(z.string(), z.unknown()).optional() })

/** Reads a call of the model's in either generation. */
export function fromCall(name: string, args: Arguments): { action?: string; payload: Arguments } {
  const grouped = name === 'task' ? Grouped.safeParse(args).data : undefined
  if (grouped) {
    const { action, payload, ...beside } = grouped
    return { action, payload: { ...beside, ...payload } }
  }
  const { chatId, ...rest } = args
  const action = Object.entries(FLAT_NAMES).find(([, flatName]) => flatName === name)?.[0]
  return { action, payload: { taskId: chatId, ...rest } }
}

/** How the prompt names the tool for an action. */
export function toolFor(generation: Generation, toolPrefix: string, action: Action): string {
  return generation === 'flat' ? `${toolPrefix}${FLAT_NAMES[action]}` : `${toolPrefix}task (action "${action}")`
}
