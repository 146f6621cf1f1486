// The `orgx-mcp` service: what the live session shows, so that nobody has to spend requests on finding out.
import type {} from '@deepseek-ai/cordis'
import type { LinkStatus } from '@workhitch/dsh-link'

export interface OrgxMcp {
  /** `ready` means that the server accepts the token and has listed its tools. */
  readonly status: LinkStatus
  /** Whether there is an access token or a sign-in at all. */
  hasCredential(): Promise<boolean>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    'orgx-mcp': OrgxMcp
  }

  interface Events {
    'orgx-mcp/status'(status: LinkStatus): void
  }
}
