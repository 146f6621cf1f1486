import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js'
import { type Egress, HttpRefusal } from '@workhitch/dsh-link/net'

const TIMEOUT_MS = 10_000

/** The SDK's way out: screened, bounded, and with tokens masked in what the server says. */
export function oauthFetch(egress: Egress, signal: AbortSignal): FetchLike {
  return async (url, init) => {
    try {
      return new Response(await egress.read(url, { ...init, timeoutMs: TIMEOUT_MS, signal }))
    } catch (error) {
      // The SDK reads these itself. The others carry a `Retry-After` that it would drop.
      if (error instanceof HttpRefusal && [400, 401, 404].includes(error.status)) {
        return new Response(error.body, { status: error.status })
      }
      throw error
    }
  }
}
