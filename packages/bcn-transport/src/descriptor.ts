// Publishes what the Bot can do, for discovery.
import { LinkError } from '@workhitch/dsh-link'
import * as z from 'zod'
import type { BotSession } from './bot-store.ts'
import { encodeJson } from './json.ts'
import type { Server } from './server.ts'

const answerSchema = z.object({ onboarded: z.boolean(), message: z.string().nullish() })

/**
 * The call must carry a name, and sets it. So it carries the registered one, and is made only when the descriptor
 * has changed or the server has forgotten the Bot: a name given later on the server survives restarts.
 */
export async function publishDescriptor(
  { endpoint, egress, settings, store }: Server,
  { session, isNew }: { session: BotSession; isNew: boolean },
  signal: AbortSignal,
): Promise<void> {
  const { summary, domains, skills, scopes } = settings
  if (!summary && domains.length + skills.length + scopes.length === 0) return
  const descriptor = { name: session.botName, summary, domains, skills, scopes }
  const published = JSON.stringify({ botUuid: session.botUuid, ...descriptor })
  if (!isNew && published === (await store.readNote('DESCRIPTOR'))) return

  const answer = await egress.json(new URL('bots/onboard', endpoint), {
    method: 'POST',
    headers: { authorization: `Bearer ${session.botToken}`, 'content-type': 'application/json' },
    body: encodeJson(descriptor),
    timeoutMs: settings.connectionTimeoutMs,
    signal,
  })
  const { data } = answerSchema.safeParse(answer)
  if (!data?.onboarded) throw new LinkError(data?.message || 'the server did not accept it')
  await store.writeNote('DESCRIPTOR', published)
}
