// Plays one step as a chat-completions event stream.
import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { sendJson } from '../server/http.ts'
import type { ModelRequest } from './request.ts'
import type { Part, Step, TokenUsage } from './steps.ts'

const DEFAULT_USAGE: TokenUsage = { input: 10, output: 5 }

export async function streamStep(step: Step, request: ModelRequest, response: ServerResponse): Promise<void> {
  const send = (data: object): void => {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.write(`data: ${JSON.stringify(data)}\n\n`)
  }
  const sendDelta = (delta: object): void => send({ choices: [{ delta }] })
  let usage = DEFAULT_USAGE
  let finishReason = 'stop'
  let callCount = 0

  for await (const part of partsOf(step, request)) {
    switch (part.kind) {
      case 'text':
        sendDelta({ content: part.text })
        break
      case 'reasoning':
        sendDelta({ reasoning_content: part.text })
        break
      case 'call': {
        const args = typeof part.args === 'string' ? part.args : JSON.stringify(part.args)
        const call = { id: `call_${randomUUID()}`, type: 'function', function: { name: part.name, arguments: args } }
        sendDelta({ tool_calls: [{ index: callCount++, ...call }] })
        finishReason = 'tool_calls'
        break
      }
      case 'usage':
        usage = part.usage
        break
      case 'finish':
        finishReason = part.reason
        break
      case 'hold':
        await part.enter(request)
        if (request.abandoned) return
        break
      case 'failure':
        return sendJson(response, part.status, { error: { message: part.message } })
      case 'break':
        return void response.end()
    }
  }

  // DSH retries an empty answer for a long time, which a step that only holds does not mean.
  if (!response.headersSent) sendDelta({ content: 'Done.' })
  send({ choices: [{ delta: {}, finish_reason: finishReason }] })
  send({
    choices: [],
    usage: { prompt_tokens: usage.input, completion_tokens: usage.output, prompt_cache_hit_tokens: usage.cached },
  })
  response.end('data: [DONE]\n\n')
}

/** Lazy, so that a part computed after a hold sees the world as it is then. */
async function* partsOf(step: Step, request: ModelRequest): AsyncGenerator<Part> {
  if (typeof step === 'function') yield* partsOf(await step(request), request)
  else if (Array.isArray(step)) for (const inner of step) yield* partsOf(inner, request)
  else yield step
}
