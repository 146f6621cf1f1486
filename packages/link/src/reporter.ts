// What the operator reads on stderr. DSH's own logger prints nothing unless someone adds a sink.
import { describeError } from './describe-error.ts'
import type { Redactor } from './redactor.ts'
import { sentence } from './sentence.ts'
import type { LinkStatus } from './status.ts'

const MAX_LINE_LENGTH = 1000

/** Hears each change that is printed, with its secrets masked. */
type LinkListener = (network: string, status: LinkStatus) => void

export class Reporter {
  readonly #redactor: Redactor
  readonly #onLink: LinkListener | undefined
  readonly #links = new Map<string, LinkStatus & { sinceMs: number }>()

  constructor(redactor: Redactor, onLink?: LinkListener) {
    this.#onLink = onLink
    this.#redactor = redactor
  }

  /** The latest state of each link, masked, and since when it has held. */
  get links(): ReadonlyMap<string, LinkStatus & { sinceMs: number }> {
    return this.#links
  }

  /** Prints one line if the state or its cause has changed. A link is `off` until it says otherwise. */
  link(network: string, reported: LinkStatus): void {
    const status = this.#redactor.json(reported)
    const before = this.#links.get(network) ?? { state: 'off', cause: undefined, sinceMs: Date.now() }
    this.#links.set(network, { ...status, sinceMs: before.state === status.state ? before.sinceMs : Date.now() })
    if (before.state === status.state && before.cause === status.cause) return
    const { state, cause, remedy = '' } = status
    const news = `${network} is ${state}${cause ? `: ${cause}` : ''}`
    this.line(cause || remedy ? withRemedy(news, remedy) : news)
    this.contain('announce a link state', () => this.#onLink?.(network, status))
  }

  fault(doing: string, error: unknown): void {
    const { remedy } = Object(error) as { remedy?: unknown }
    const trouble = `could not ${doing}: ${describeError(error)}`
    this.line(typeof remedy === 'string' ? withRemedy(trouble, remedy) : trouble)
  }

  /** Runs other plugins' code, whose throw must not reach DSH. */
  contain(doing: string, call: () => void): void {
    try {
      call()
    } catch (error) {
      this.fault(doing, error)
    }
  }

  /** Remote text may be part of a line, so it can neither start a new one nor steer the terminal. */
  line(text: string): void {
    const masked = this.#redactor.text(text).replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ')
    // The end holds the remedy, so an overlong line loses its middle.
    const half = MAX_LINE_LENGTH / 2
    const shown = masked.length > MAX_LINE_LENGTH ? `${masked.slice(0, half)} … ${masked.slice(-half)}` : masked
    console.error('workhitch: %s', shown)
  }
}

function withRemedy(trouble: string, remedy: string): string {
  return `${trouble.replace(/\.$/, '')}.${remedy && ` ${sentence(remedy)}`}`
}
