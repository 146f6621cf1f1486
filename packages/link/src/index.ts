// The part of the library that loads no dependency. Requests and sockets are in `./net.ts`.
export { type Backoff, backoffDelayMs, parseRetryAfterMs } from './backoff.ts'
export { describeError } from './describe-error.ts'
export { parseEndpoint, parseHttpUrl } from './endpoint.ts'
export { LinkError } from './link-error.ts'
export { Watchdog, withDeadline } from './liveness.ts'
export { type Attempt, keepConnected, type KeptLink } from './reconnect.ts'
export { type RedactingStream, Redactor } from './redactor.ts'
export type { LinkStatus } from './status.ts'
