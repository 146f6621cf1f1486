// The calls that the plugin itself makes to a workspace, the same for both generations of the server.
import { type CallOptions, type McpClient, McpError, textOf } from '@workhitch/dsh-mcp-bridge'
import * as z from 'zod'
import { type Action, type Generation, toCall } from './dialect.ts'
import { parseTask, parseThread, type Task, type Thread } from './task.ts'

/** As a cursor it gives only the count of messages, and as a limit all of them. */
export const END_OF_THREAD = 2 ** 30

/** The server understood the call and did not carry it out. */
export class Refusal extends Error {
  /** Trouble of the server's own, such as a busy database, may pass. */
  readonly isFinal: boolean

  constructor(message: string, isFinal = !message.startsWith('failed to ') || message.endsWith('not found')) {
    super(message)
    this.isFinal = isFinal
  }
}

const EncodedFile = z.object({ data: z.string() })

export class Workspace {
  /** Set with each new session, before any call. */
  generation: Generation = 'flat'
  readonly #client: McpClient

  constructor(client: McpClient) {
    this.#client = client
  }

  /** Resolves with the result's text. Rejects with a {@link Refusal}, or with an `McpError` if the link is at fault. */
  call(action: Action, payload: Record<string, unknown>, options?: CallOptions): Promise<string> {
    return this.#callTool(...toCall(this.generation, action, payload), options)
  }

  /** The head of the queue. It stays there until its status changes. */
  async peek(): Promise<Task | undefined> {
    const rendering = await this.call('get', {})
    return rendering === 'no pending tasks exist' ? undefined : parseTask(rendering)
  }

  /** Undefined for a task that has been deleted. */
  async read(taskId: string, cursor: number): Promise<Thread | undefined> {
    try {
      return parseThread(await this.call('get', { taskId, includeConversation: true, cursor, limit: END_OF_THREAD }))
    } catch (error) {
      if (error instanceof Refusal && error.message === 'failed to get task: not found') return undefined
      throw error
    }
  }

  async download(taskId: string, attachmentId: string): Promise<Buffer> {
    const isFlat = this.generation === 'flat'
    const text = await this.call('getAttachment', { taskId, attachmentId, ...(!isFlat && { format: 'base64' }) })
    if (!text) throw new Refusal('the file is empty or has expired')
    return Buffer.from(isFlat ? text : EncodedFile.parse(JSON.parse(text)).data, 'base64')
  }

  /** The workspace's name and mission. */
  async describe(): Promise<string> {
    const text = await (this.generation === 'flat'
      ? this.#callTool('getWorkspace', {})
      : this.#callTool('workspace', { action: 'get', payload: {} }))
    return text.slice(0, text.lastIndexOf('\n\nTask Statistics:'))
  }

  async #callTool(name: string, args: object, options?: CallOptions): Promise<string> {
    const result = await this.#client.callTool(name, args, options).catch((error: unknown) => {
      if (!(error instanceof McpError) || !['refused', 'forbidden'].includes(error.reason)) throw error
      // A proxy in front of the server refuses in these ways too, for a while. Only the size is sure to stay wrong.
      throw new Refusal(error.message, error.status === 413)
    })
    if (result.isError) throw new Refusal(textOf(result))
    return textOf(result)
  }
}
