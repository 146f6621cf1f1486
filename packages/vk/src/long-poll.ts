// Bots Long Poll. The place in VK's queue moves only once a batch is in the journal, so a restart resumes without loss.
import type { Network } from '@workhitch/dsh-core'
import { type Attempt, LinkError } from '@workhitch/dsh-kit'
import * as z from 'zod'
import { type Api, expected } from './api.ts'

const WAIT_SECONDS = 25
const MAX_BATCH_BYTES = 32 * 1024 * 1024
const GAP = {
  cause: 'VK no longer had all events since the last one that was read',
  remedy: "Look through the community's messages for unanswered ones",
}
export const LONG_POLL_REMEDY =
  "Check the connection, that Long Poll is on in the community's settings, and that the token has the manage right"

const Place = z.union([z.string(), z.number().transform(String)])
const Server = z.object({ server: z.url(), key: z.string(), ts: Place })
const Batch = z.union([
  z.object({ failed: z.literal(1), ts: Place }),
  z.object({ failed: z.literal([2, 3]) }),
  z.object({ failed: z.undefined().optional(), ts: Place, updates: z.array(z.unknown()) }),
])

export function longPollServer(api: Api, groupId: number, signal?: AbortSignal): Promise<z.output<typeof Server>> {
  return api.call('community', 'groups.getLongPollServer', { group_id: groupId }, Server, signal)
}

/** One connection's life. A throw of `onUpdate` ends it, and the batch is then read again. */
export async function poll(
  api: Api,
  network: Pick<Network, 'cursors' | 'synced'>,
  attempt: Attempt,
  onUpdate: (update: unknown) => void,
): Promise<never> {
  const { signal } = attempt
  const { cursors } = network
  const { id } = await api.community(signal)
  const cursor = `ts:${id}`
  let server = await longPollServer(api, id, signal)
  let ts = cursors.get(cursor) ?? server.ts
  let note: typeof GAP | undefined
  // The first wait is short, because only an answer proves the link.
  for (let wait = 1, failures = 0; failures < 4;) {
    // An older place only repeats updates, while none at all would skip them.
    const stored = cursors.get(cursor)
    if (ts !== stored) cursors[stored === undefined ? 'set' : 'jot'](cursor, ts)
    const url = new URL(server.server)
    for (const pair of Object.entries({ act: 'a_check', key: server.key, ts, wait: String(wait) }))
      url.searchParams.set(...pair)
    const reply = await api.egress.json(url, { signal, timeoutMs: (wait + 10) * 1000, maxBytes: MAX_BATCH_BYTES })
    const batch = expected(Batch, reply, 'Long Poll')
    if (batch.failed === 2 || batch.failed === 3) server = await longPollServer(api, id, signal)
    if (batch.failed === 1 || batch.failed === 3) attempt.ready((note = GAP))
    if (batch.failed === undefined) {
      for (const update of batch.updates) onUpdate(update)
      await network.synced()
      attempt.ready(note)
      wait = WAIT_SECONDS
    }
    failures = batch.failed ? failures + 1 : 0
    if ('ts' in batch) ts = batch.ts
    else if (batch.failed === 3) ts = server.ts
  }
  throw new LinkError('Long Poll keeps refusing the keys that VK gives out')
}
