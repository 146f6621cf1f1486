import type { LinkStatus } from '@workhitch/dsh-link'
import type { FenceConfig } from './config.ts'
import type { FenceVerdict } from './probe.ts'

/** A link that is ready also says what its runs lack, or what they can reach, where the fence does not hold. */
export function withFenceNotice(
  status: LinkStatus,
  verdict: FenceVerdict,
  config: FenceConfig,
  permission: string,
): LinkStatus {
  if (status.state !== 'ready' || verdict.holds) return status
  const [effect, remedy] =
    config.acceptHostAccess || permission === 'danger-full-access'
      ? ["its runs can read this machine's secrets", verdict.remedy]
      : ['its runs get no shell', `${verdict.remedy}, or set fence.acceptHostAccess on the row "workhitch"`]
  const joined = (own: string | undefined, added: string): string =>
    own ? `${own.replace(/\.$/, '')}; ${added}` : added
  return {
    state: 'ready',
    cause: joined(status.cause, `${effect}, because ${verdict.cause}`),
    remedy: joined(status.remedy, remedy),
  }
}
