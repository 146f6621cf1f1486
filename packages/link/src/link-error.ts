export interface LinkErrorOptions extends ErrorOptions {
  /** What the operator can do about it. */
  remedy?: string
  /** No retry can mend it until a credential or setting changes. */
  fatal?: boolean
  /** The least wait that the server asked for. */
  retryAfterMs?: number
}

/** Trouble with a link. Its message is the cause that the operator sees, so it holds no secret. */
export class LinkError extends Error {
  readonly remedy: string | undefined
  readonly fatal: boolean
  readonly retryAfterMs: number | undefined

  constructor(message: string, options: LinkErrorOptions = {}) {
    super(message, options)
    this.remedy = options.remedy
    this.fatal = options.fatal ?? false
    this.retryAfterMs = options.retryAfterMs
  }
}
