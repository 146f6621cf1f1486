// The MCP messages that the bridge reads. Fields that it does not know pass through to DSH.
import * as z from 'zod'

export const PROTOCOL_VERSION = '2025-11-25'
export const METHOD_NOT_FOUND = { code: -32601, message: 'method not found' }

export const Message = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: z.number(), message: z.string() }).optional(),
})
export type Message = z.infer<typeof Message>

export const Greeting = z.object({ protocolVersion: z.string(), instructions: z.string().optional() })

const Tool = z.looseObject({ name: z.string() })
export type Tool = z.infer<typeof Tool>
export const ToolPage = z.object({ tools: z.array(Tool), nextCursor: z.string().nullish() })

export const ToolResult = z.looseObject({
  content: z.array(z.looseObject({ type: z.string(), text: z.string().optional() })).default([]),
  isError: z.boolean().optional(),
})
export type ToolResult = z.infer<typeof ToolResult>

/** What a server offers to one session. */
export interface Catalog {
  tools: Tool[]
  instructions?: string
}

const WithVisibility = z.object({ _meta: z.object({ ui: z.object({ visibility: z.array(z.string()) }) }) })

/** False for a tool that its server keeps for its own widgets. */
export function isForModel(tool: Tool): boolean {
  return WithVisibility.safeParse(tool).data?._meta.ui.visibility.includes('model') ?? true
}

export function textOf(result: ToolResult): string {
  return result.content.flatMap(block => block.text ?? []).join('\n')
}

export function textResult(text: string, { isError = false } = {}): ToolResult {
  return { content: [{ type: 'text', text }], isError }
}

/** Undefined for anything but one JSON-RPC message. */
export function parseMessage(text: string): Message | undefined {
  try {
    return Message.parse(JSON.parse(text))
  } catch {
    return undefined
  }
}
