export { type Backoff, backoffDelayMs } from './backoff.ts'
export { describeError } from './describe-error.ts'
export { type RedactingStream, Redactor } from './redactor.ts'
export type { LinkStatus } from './status.ts'
