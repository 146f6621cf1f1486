// A model provider on loopback. Scripts are chosen by prompt, so that many conversations can share one DSH process.
import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { closeServer, listenOnLoopback, LOOPBACK } from '../loopback.ts'
import { sendJson } from '../server/http.ts'
import { matches, type Pattern, until } from '../until.ts'
import { type ModelRequest, readModelRequest } from './request.ts'
import { says, type Step } from './steps.ts'
import { streamStep } from './stream.ts'

/** The steps that answer one prompt, and the requests that they answered. */
export class Script<Prompt extends Pattern = Pattern> {
  readonly prompt: Prompt
  readonly steps: Step[]
  readonly requests: ModelRequest[] = []

  constructor(prompt: Prompt, steps: Step[]) {
    this.prompt = prompt
    this.steps = steps
  }

  /** How many turns began with this prompt. A retry of the first request counts too. */
  get starts(): number {
    return this.requests.filter(request => request.step === 0).length
  }

  /** Resolves with the request of that index, once it has arrived. */
  request(index = 0): Promise<ModelRequest> {
    return until(`model request ${index} for "${this.prompt.toString()}"`, () => this.requests[index])
  }
}

export class ScriptedModel implements AsyncDisposable {
  readonly apiKey = 'sk-scripted-model-key'
  /** Turn it off for a model that serves for long: every request holds a whole conversation. */
  keepsRequests = true
  /** Every request, titles included, oldest first. */
  readonly requests: ModelRequest[] = []
  /** What `GET /user/balance` answers to the right key, and how often it was asked. */
  readonly balance = { isAvailable: true, checks: 0 }
  readonly #scripts: Script[] = []
  readonly #server = createServer((request, response) => {
    this.#answer(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy()
      else sendJson(response, 400, { error: { message: `The scripted model failed: ${String(error)}` } })
    })
  })
  #port = 0

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel()
    model.#port = await listenOnLoopback(model.#server)
    return model
  }

  /** The variables that point DSH at this model. Web search has a base URL of its own. */
  get env(): Record<string, string> {
    const url = `http://${LOOPBACK}:${this.#port}`
    return { DEEPSEEK_API_KEY: this.apiKey, DEEPSEEK_BASE_URL: url, DEEPSEEK_SEARCH_BASE_URL: `${url}/no-search` }
  }

  /** Answers prompts that match. The latest script wins; `Done.` follows its last step, and `OK.` answers the rest. */
  on<Prompt extends Pattern>(prompt: Prompt, ...steps: Step[]): Script<Prompt> {
    const script = new Script(prompt, steps)
    this.#scripts.push(script)
    return script
  }

  /** A script under a new, unique `prompt`. */
  script(...steps: Step[]): Script<string> {
    return this.on(`Do job ${randomUUID().slice(0, 13)}.`, ...steps)
  }

  /** Resolves with the first request of a turn whose prompt matches. */
  request(prompt: Pattern): Promise<ModelRequest> {
    return until(`a model request for "${prompt.toString()}"`, () =>
      this.requests.find(request => request.purpose === 'turn' && matches(request.prompt, prompt)),
    )
  }

  /** Lets the process end while the model still listens. */
  unref(): void {
    this.#server.unref()
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const closed = closeServer(this.#server)
    this.#server.closeAllConnections()
    await closed
  }

  async #answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.url === '/user/balance') return this.#answerBalance(incoming, response)
    if (incoming.url !== '/chat/completions') return sendJson(response, 404, { error: { message: 'No such route.' } })
    const request = readModelRequest(incoming.headers, await text(incoming))
    response.on('close', () => (request.abandoned = !response.writableEnded))
    if (this.keepsRequests) this.requests.push(request)
    await streamStep(this.#stepFor(request), request, response)
  }

  #answerBalance({ headers }: IncomingMessage, response: ServerResponse): void {
    this.balance.checks++
    if (headers.authorization === `Bearer ${this.apiKey}`)
      sendJson(response, 200, { is_available: this.balance.isAvailable })
    else sendJson(response, 401, { error: { message: 'Authentication failed.' } })
  }

  #stepFor(request: ModelRequest): Step {
    if (request.purpose !== 'turn') return says(`A scripted ${request.purpose}`)
    const script = this.#scripts.findLast(candidate => matches(request.prompt, candidate.prompt))
    if (!script) return says('OK.')
    if (this.keepsRequests) script.requests.push(request)
    return script.steps[request.step] ?? says('Done.')
  }
}
