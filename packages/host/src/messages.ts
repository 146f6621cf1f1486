// The user messages that Workhitch relays to an agent.
import type { Agent } from '@deepseek-ai/dsh-agent'
import { createUserMessage, type UserMessage } from '@deepseek-ai/dsh-llm'

const PLUGIN = 'workhitch'
const OWN_KIND = `plugin:${PLUGIN}`
const FIRST_FORMAT_WITH_OWN_KINDS = 4

/**
 * Format 4 refuses the kind `plugin`, and an own kind in an older log makes it unreadable after an upgrade.
 * The kind is never `user`, which would give remote text a local person's authority.
 */
export function relayedMessage(agent: Agent, text: string): UserMessage {
  const source =
    agent.session.header.version >= FIRST_FORMAT_WITH_OWN_KINDS
      ? { kind: OWN_KIND as 'plugin', form: 'relay' }
      : { kind: 'plugin', plugin: PLUGIN, form: 'relay' }
  return createUserMessage({ content: [{ type: 'text', text }], source: source as UserMessage['source'] })
}

export function isRelayed({ source }: UserMessage): boolean {
  return source.kind === 'plugin' ? source.plugin === PLUGIN : (source.kind as string) === OWN_KIND
}

export function textOf(blocks: readonly { type: string; text?: string }[]): string {
  return blocks.map(block => (block.type === 'text' ? block.text : '')).join('')
}
