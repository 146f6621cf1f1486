import { describeError, LinkError } from '@workhitch/dsh-link'

export type McpFailure =
  /** 401, also after the token was renewed. */
  | 'unauthorized'
  /** 403, unless it is a proxy's web page. */
  | 'forbidden'
  /** 429, with `retryAfterMs`. */
  | 'rate-limited'
  /** 404 or 409 for a session's id. */
  | 'session-lost'
  /** Any other answer below 500, or a JSON-RPC error. */
  | 'refused'
  /** No answer, half an answer, or a 5xx: only here may the server have carried out the request. */
  | 'unanswered'
  /** An answer that is not MCP. */
  | 'malformed'

/** A failed request. Its message holds no token. */
export class McpError extends LinkError {
  readonly reason: McpFailure
  /** The HTTP status, where that was the refusal. */
  readonly status: number | undefined

  /** Takes over a {@link LinkError}'s advice, such as the address screen's. */
  constructor(reason: McpFailure, trouble: unknown, status?: number) {
    const { remedy, fatal, retryAfterMs }: Partial<LinkError> = trouble instanceof LinkError ? trouble : {}
    super(describeError(trouble), { remedy, fatal, retryAfterMs })
    this.reason = reason
    this.status = status
  }
}

export function asMcpError(error: unknown, host: string): McpError {
  if (error instanceof McpError) return error
  // A socket's own errors say as little as "aborted".
  const explained = error instanceof LinkError ? error : new Error(`the connection to ${host} failed`, { cause: error })
  return new McpError('unanswered', explained)
}
