import type { ChatMessage } from './downlinks.ts'

/** `member` is a Bot in a group that routes by metadata. Where mentions route, a run has no role. */
export type Role = 'manager' | 'worker' | 'member'

/** Read from the server's own fields only, never from a name or the text. */
export function roleOf({ session_context }: ChatMessage): Role | undefined {
  const { group_type, recipient_role, routing_mode } = session_context ?? {}
  const hasTasks = group_type === 'manager_worker' || group_type === 'state_machine'
  if (hasTasks && (recipient_role === 'manager' || recipient_role === 'worker')) return recipient_role
  return group_type === 'manager_worker' || routing_mode === 'mention' ? undefined : 'member'
}
