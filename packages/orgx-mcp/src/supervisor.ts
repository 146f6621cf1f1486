// Starts the link once OrgX is configured. Until then nothing of the MCP client is loaded.
import type { Context } from '@deepseek-ai/cordis'
import { abortBoot, onCredentialChange, whenBooted } from '@workhitch/dsh-host'
import type { LinkStatus } from '@workhitch/dsh-link'
import { ACCESS_TOKEN, type Config, givenValues, GRANT, hasCredential } from './config.ts'
import type { McpLink } from './mcp-link.ts'
import { failure, Outlet } from './outlet.ts'
import type { OrgxMcp } from './service.ts'

export class Supervisor implements OrgxMcp {
  readonly #ctx: Context
  readonly #row: string
  readonly #config: Config
  readonly #outlet: Outlet
  #link: McpLink | undefined
  /** Starts happen one at a time. */
  #starting = Promise.resolve()
  #isStopped = false
  /** Set while a one-shot run waits for the first attempt's outcome. */
  #onOutcome: ((status: LinkStatus) => void) | undefined

  constructor(ctx: Context, row: string, config: Config) {
    this.#ctx = ctx
    this.#row = row
    this.#config = config
    this.#outlet = new Outlet(ctx, row)
  }

  get status(): LinkStatus {
    return this.#outlet.status
  }

  hasCredential(): Promise<boolean> {
    return hasCredential(this.#ctx)
  }

  /** After the boot it is known whether there is a core to report through. */
  startAfterBoot(): void {
    onCredentialChange(this.#ctx, name => {
      if (name === ACCESS_TOKEN || name === GRANT) this.#start()
    })
    whenBooted(this.#ctx).then(
      () => this.#start(),
      () => {},
    )
  }

  /** A one-shot run has nobody to watch a link, and must not begin without the tools. */
  async startOrExit(): Promise<void> {
    const outcome = new Promise<LinkStatus>(resolve => (this.#onOutcome = resolve))
    this.#start()
    const status = await outcome
    if (status.state !== 'retrying' && status.state !== 'failed') return
    await this.stop()
    this.#outlet.show({ ...status, state: 'failed' })
    await abortBoot(this.#ctx)
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    await this.#starting
    await this.#link?.stop()
  }

  #start(): void {
    this.#starting = this.#starting.then(() => this.#startOnce()).catch((error: unknown) => this.#show(failure(error)))
  }

  async #startOnce(): Promise<void> {
    if (this.#isStopped) return
    if (this.#link) return this.#link.credentialsChanged()
    const { optional, url } = givenValues(this.#ctx, this.#config)
    if (optional === true && !url && !(await this.hasCredential())) return this.#show({ state: 'off' })
    const { McpLink } = await import('./mcp-link.ts')
    this.#link = new McpLink(this.#ctx, this.#row, this.#config, {
      onStatus: status => this.#show(status),
      onSecret: secret => this.#outlet.addSecret(secret),
    })
  }

  #show(status: LinkStatus): void {
    this.#outlet.show(status, { quietly: this.#onOutcome !== undefined })
    if (status.state === 'connecting') return
    this.#onOutcome?.(this.status)
    this.#onOutcome = undefined
  }
}
