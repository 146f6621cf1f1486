// The machine's own Chromium, headless, with pages that can reach loopback only.
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import which from 'which'
import { LOOPBACK } from './loopback.ts'

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome']
/** Playwright turns off background networking and updates itself. The rule also keeps Chromium from looking up names. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-proxy-server',
  `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${LOOPBACK}, EXCLUDE localhost`,
]
/** Only bounds a failure. */
const TIMEOUT_MS = 60_000

export class Chromium implements AsyncDisposable {
  /** Uncaught exceptions, and requests for anything off this machine, of every page. */
  readonly problems: string[] = []
  readonly #browser: Browser

  private constructor(browser: Browser) {
    this.#browser = browser
  }

  static async start(): Promise<Chromium> {
    const executablePath = PROGRAMS.map(program => which.sync(program, { nothrow: true })).find(Boolean)
    if (!executablePath) throw new Error(`Browser tests need one of ${PROGRAMS.join(', ')} on the PATH`)
    return new Chromium(await chromium.launch({ executablePath, args: FLAGS, timeout: TIMEOUT_MS }))
  }

  /** A page with storage of its own. The options set its `colorScheme`, `locale` and `viewport`, for example. */
  async open(url: string, options: BrowserContextOptions = {}): Promise<Page> {
    const page = await this.#browser.newPage({ locale: 'en-US', ...options })
    page.setDefaultTimeout(TIMEOUT_MS)
    page.on('pageerror', error => this.problems.push(error.stack ?? error.message))
    page.on('request', request => {
      const { hostname } = new URL(request.url())
      if (!['', LOOPBACK, 'localhost'].includes(hostname)) this.problems.push(`requested ${request.url()}`)
    })
    await page.goto(url)
    return page
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#browser.close()
  }
}
