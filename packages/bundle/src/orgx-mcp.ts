export * from '@workhitch/dsh-orgx-mcp'
