// The baseline, inside DSH: a socket's text goes straight to an agent, and its answer straight back.
// It stores nothing, checks nothing, and never looks for an earlier session: it resumes only what it has made itself.
import { connect } from 'node:net'
import { resolve } from 'node:path'
import { createInterface } from 'node:readline'
import type { Context } from '@deepseek-ai/cordis'
import { type AgentHandle, installModelSelection } from '@deepseek-ai/dsh-agent'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import type { SessionId } from '@deepseek-ai/dsh-session'
import type { ToolDefinition } from '@deepseek-ai/dsh-tools'

/** Without text, it asks for every agent to be disposed of, and for those of the tools that DSH lacks to be added. */
export interface Request {
  conversation: string
  text?: string
  directory?: string
  tools?: ToolSchema[]
}

export interface Reply {
  conversation: string
  text: string
}

export type ToolSchema = Pick<ToolDefinition, 'name' | 'description' | 'parameters'>

interface DefaultModel {
  currentSelection(): { provider: string; model: string }
}

export const name = 'bare'
export const inject = ['agents', 'agentLoop', 'agentDefaultModel', 'tools']

export function apply(ctx: Context, config: { port: number }): void {
  const socket = connect({ port: config.port, host: '127.0.0.1', noDelay: true })
  const reply = (message: Reply): void => void socket.write(`${JSON.stringify(message)}\n`)
  const handles = new Map<string, AgentHandle>()
  const made = new Set<string>()
  const answers = new Map<string, string>()

  async function open({ conversation, directory = '.' }: Request): Promise<AgentHandle> {
    const selection = (ctx.get('agentDefaultModel') as DefaultModel).currentSelection()
    const id = conversation as SessionId
    const options = {
      agentOptions: selection,
      setup: (scope: Context) => void installModelSelection(scope, { current: selection, assembled: undefined }),
    }
    const handle = made.has(id)
      ? await ctx.agents.resume({ resumeSessionId: id, ...options })
      : await ctx.agents.create({ sessionId: id, meta: { cwd: resolve(directory) }, ...options })
    made.add(id)
    handles.set(conversation, handle)
    return handle
  }

  async function serve(request: Request): Promise<void> {
    const { conversation, text } = request
    if (text === undefined) return reset(request).then(() => reply({ conversation, text: '' }))
    const { agent } = handles.get(conversation) ?? (await open(request))
    // DSH asks the model for a title only after a person's message.
    agent.followup(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'plugin', plugin: name } }))
  }

  async function reset({ tools = [] }: Request): Promise<void> {
    await Promise.all(handles.values().map(handle => handle.dispose()))
    handles.clear()
    answers.clear()
    const output: ToolDefinition['output'] = { schema: { type: 'string' }, render: () => [] }
    for (const tool of tools) {
      if (!ctx.tools.get(tool.name)) ctx.tools.register({ ...tool, output, execute: () => Promise.resolve('') })
    }
  }

  ctx.on('session/event', ({ id }, { type, data }) => {
    if (type === 'assistant/message')
      answers.set(id, data.message.content.map(block => (block.type === 'text' ? block.text : '')).join(''))
    if (type === 'turn/end') reply({ conversation: id, text: answers.get(id) ?? '' })
  })
  createInterface(socket).on('line', line => void serve(JSON.parse(line) as Request))
}
