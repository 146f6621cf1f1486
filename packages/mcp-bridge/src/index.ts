// Loads zod and link's sockets. Import it only once a network is configured.
export { type CallOptions, McpClient } from './client.ts'
export type { BearerToken } from './endpoint.ts'
export { McpError } from './mcp-error.ts'
export { type Catalog, isForModel, textOf, textResult, type ToolResult } from './messages.ts'
export type { ToolCaller } from './relay.ts'
export { ToolBridge } from './tool-bridge.ts'
