// Which of the gateway's refusals no retry can mend.
import { LinkError } from '@workhitch/dsh-link'
import { HttpRefusal, SocketClosed } from '@workhitch/dsh-link/net'
import { KEY_REMEDY } from './gateway.ts'

const CLOSE_REMEDIES: Record<number, string> = {
  // OrgX's own peers stay away after this one too, so it cannot mean a restart.
  1000: 'Stop any other peer with this installation id, and restart DSH',
  4000: 'Update Workhitch: the gateway no longer takes protocol version 1',
  4001: KEY_REMEDY,
  4003: KEY_REMEDY,
  4401: KEY_REMEDY,
  4403: KEY_REMEDY,
}

const STATUS_REMEDIES: Record<number, string> = {
  400: KEY_REMEDY,
  401: KEY_REMEDY,
  402: "Renew the workspace's plugin licence in OrgX, and restart DSH",
  403: KEY_REMEDY,
  422: KEY_REMEDY,
}

/** Undefined for trouble that may pass. */
export function asFatal(error: unknown): LinkError | undefined {
  if (!(error instanceof LinkError)) return undefined
  if (error.fatal) return error
  const remedy = remedyFor(error)
  return remedy ? new LinkError(error.message, { remedy, fatal: true }) : undefined
}

function remedyFor(error: LinkError): string | undefined {
  if (error instanceof SocketClosed) return CLOSE_REMEDIES[error.code]
  if (!(error instanceof HttpRefusal) || error.isPage) return undefined
  if (error.status === 409 && error.body.includes('runner-instance-id-required')) {
    return 'This workspace admits only managed runners, which this peer is not: use another workspace'
  }
  return STATUS_REMEDIES[error.status]
}
