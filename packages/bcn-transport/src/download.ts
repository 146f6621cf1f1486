import { LinkError } from '@workhitch/dsh-link'
import { type Egress, HttpRefusal } from '@workhitch/dsh-link/net'

const TIMEOUT_MS = 120_000
/** A file store often answers with the address of its CDN. */
const MAX_REDIRECTS = 3

export async function download<Result>(
  egress: Egress,
  url: string,
  signal: AbortSignal,
  consume: (body: AsyncIterable<Uint8Array> | Uint8Array) => Promise<Result>,
): Promise<Result> {
  try {
    const options = { signal, timeoutMs: TIMEOUT_MS, maxRedirects: MAX_REDIRECTS }
    return await egress.stream(url, options, response => consume(response.body ?? new Uint8Array()))
  } catch (error) {
    // A refusal quotes the path and the server's words, and either may hold the signature.
    throw error instanceof HttpRefusal ? new LinkError(`${new URL(url).host} answered HTTP ${error.status}`) : error
  }
}
