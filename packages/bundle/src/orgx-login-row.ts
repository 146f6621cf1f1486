export * from '../../orgx-mcp/src/orgx-login-row.ts'
