// Where the link's state and secrets go: through the core if the profile has one, and else straight to stderr.
import type { Context } from '@deepseek-ai/cordis'
import type { Workhitch } from '@workhitch/dsh-core'
import { describeError, LinkError, type LinkStatus, Redactor, Reporter } from '@workhitch/dsh-link'

export const SERVER_NAME = 'orgx'
export const INSTRUCTIONS_SECTION = `mcp:${SERVER_NAME}`
/** The network whose runs get these tools. */
const PEER_ROW = 'orgx-peer'
/** A day's tokens, at two an hour. Older ones have long expired, and each would slow all masking for ever. */
const MAX_SECRETS = 48

export class Outlet {
  status: LinkStatus = { state: 'connecting' }
  readonly #ctx: Context
  readonly #row: string
  /** With the calls that unmask each, the one that was used last at the end. */
  readonly #secrets = new Map<string, (() => void)[]>()
  readonly #redactor = new Redactor()
  readonly #reporter = new Reporter(this.#redactor)
  #core: Workhitch | undefined
  #hasShown = false

  constructor(ctx: Context, row: string) {
    this.#ctx = ctx
    this.#row = row
    ctx.inject(['workhitch'], scope => {
      scope.effect(() => this.#join(scope.workhitch))
    })
  }

  addSecret(secret: string): void {
    const undoings = this.#secrets.get(secret) ?? [
      this.#redactor.add(secret),
      ...(this.#core ? [this.#core.addSecret(secret)] : []),
    ]
    this.#secrets.delete(secret)
    this.#secrets.set(secret, undoings)
    for (const [oldest, ofOldest] of this.#secrets) {
      if (this.#secrets.size <= MAX_SECRETS) return
      this.#secrets.delete(oldest)
      for (const undo of ofOldest) undo()
    }
  }

  /** With `quietly`, others learn the state and no line is printed. */
  show(status: LinkStatus, { quietly = false } = {}): void {
    this.status = this.#redactor.json(status)
    this.#hasShown ||= !quietly
    if (!quietly && this.#core) this.#core.reportLink(this.#row, this.status)
    else if (!quietly) this.#reporter.link(this.#row, this.status)
    this.#reporter.contain("announce OrgX's MCP state", () => this.#ctx.emit('orgx-mcp/status', this.status))
  }

  #join(core: Workhitch): () => void {
    this.#core = core
    for (const [secret, undoings] of this.#secrets) undoings.push(core.addSecret(secret))
    if (this.#hasShown) core.reportLink(this.#row, this.status)
    const toolPrefixes = [`mcp__${SERVER_NAME}__`]
    const release = core.reserve({ network: PEER_ROW, toolPrefixes, sections: [INSTRUCTIONS_SECTION] })
    return () => {
      this.#core = undefined
      release()
    }
  }
}

export function failure(error: unknown): LinkStatus {
  const remedy = (error instanceof LinkError && error.remedy) || 'Install the plugin again, and restart DSH'
  return { state: 'failed', cause: describeError(error), remedy }
}
