// Loads zod and link's sockets. Import it only once a network is configured.
export { type CallOptions, McpClient, type McpClientOptions } from './client.ts'
export type { BearerToken } from './endpoint.ts'
export { McpError, type McpFailure } from './mcp-error.ts'
export { type Catalog, isForModel, textOf, textResult, type Tool, type ToolResult } from './messages.ts'
export type { ToolCaller } from './relay.ts'
export type { Listener } from './session.ts'
export { ToolBridge, type ToolBridgeOptions } from './tool-bridge.ts'
