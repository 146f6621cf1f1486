// A server's "no" as an error. Servers echo requests, so whatever in the request could be a token is masked.
import { parseRetryAfterMs } from './backoff.ts'
import { readBody } from './http.ts'
import { LinkError } from './link-error.ts'
import { Redactor } from './redactor.ts'

const MAX_BODY_BYTES = 64 * 1024
const MAX_QUOTED_LENGTH = 200

/** An HTTP answer outside 2xx, or a refused WebSocket upgrade. */
export class HttpRefusal extends LinkError {
  readonly status: number
  /** Masked. Empty if it was long or broke off. */
  readonly body: string
  /** A web page, which an API does not send. It comes from a proxy or firewall in front, and may pass. */
  readonly isPage: boolean

  constructor(url: URL, response: Response, body: string) {
    const isPage = body.trimStart().startsWith('<') || /^text\/html/i.test(response.headers.get('content-type') ?? '')
    const quoted = isPage ? '' : body.trim().slice(0, MAX_QUOTED_LENGTH)
    super(`${url.host} answered HTTP ${response.status}${quoted && `: ${quoted}`}`, {
      retryAfterMs: parseRetryAfterMs(response.headers.get('retry-after')),
      remedy:
        response.status >= 300 && response.status < 400
          ? 'redirects are not followed: configure the address that the server redirects to, often its https one'
          : undefined,
    })
    this.status = response.status
    this.body = body
    this.isPage = isPage
  }
}

export async function refusalOf(url: URL, response: Response, redactor: Redactor): Promise<HttpRefusal> {
  const body = await readBody(response, MAX_BODY_BYTES).catch(() => '')
  return new HttpRefusal(url, response, redactor.text(body.toString()))
}

export interface RequestParts {
  headers?: RequestInit['headers']
  protocols?: string[]
  body?: unknown
  /** Secrets that travel elsewhere in the request, such as in its path or a JSON body. */
  secrets?: string[]
}

/** Masks the request's query and form values, its credential headers and its subprotocols. */
export function redactorFor(url: URL, { headers, protocols = [], body, secrets = [] }: RequestParts): Redactor {
  const redactor = new Redactor()
  const credentials = Object.entries(Object.fromEntries(checkedHeaders(headers)))
    .filter(([name]) => /auth|token|key|secret|cookie/.test(name))
    .map(([, value]) => value)
  const values = [
    ...secrets,
    ...url.searchParams.values(),
    ...url.search.split('&').map(pair => pair.slice(pair.indexOf('=') + 1)),
    ...(body instanceof URLSearchParams ? body.values() : []),
    // "Bearer <token>" and "bearer.<token>" may come back without their first word.
    ...[...credentials, ...protocols].flatMap(value => [value, value.replace(/^\w+[ .=]/, '')]),
  ]
  for (const value of values) redactor.add(value)
  return redactor
}

/** The platform's own error quotes the value that it refuses. */
export function checkedHeaders(headers: RequestInit['headers']): Headers {
  try {
    return new Headers(headers)
  } catch {
    throw new LinkError('a request header holds a character that HTTP does not allow', {
      remedy: 'check the token for line breaks and characters outside ASCII',
      fatal: true,
    })
  }
}
