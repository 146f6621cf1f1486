import type { Guide } from '@workhitch/dsh-core'

export const guides: Guide[] = [
  {
    plugin: 'orgx-mcp',
    row: 'orgx-mcp',
    title: 'OrgX',
    // An access token lasts an hour, so it is not worth storing. The lasting way is the sign-in.
    fields: [
      {
        kind: 'text',
        key: 'url',
        flag: '--orgx-mcp-url <url>',
        variable: 'ORGX_MCP_URL',
        label: "OrgX's MCP address, unless it is the hosted one",
        isOptional: true,
      },
    ],
    replaces: { package: '@useorgx/deepseek-harness-plugin', row: 'mcp-orgx', keys: ['url', 'toolCallTimeoutMs'] },
    login: 'orgx',
    examiner: () => import('./examiner.ts'),
  },
]
