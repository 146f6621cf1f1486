import type { Guide } from '@workhitch/dsh-core'

export const guides: Guide[] = [
  {
    plugin: 'agentrq',
    row: 'agentrq',
    title: 'AgentRQ',
    fields: [
      {
        kind: 'secret',
        variable: 'AGENTRQ_WORKSPACE_MCP_URL',
        refKey: 'urlRef',
        inPlaceOf: 'url',
        label: "The AgentRQ workspace's MCP URL, with its token",
      },
    ],
    replaces: { package: '@agentrq/dsh-plugin-agentrq', row: 'agentrq' },
    examiner: () => import('./examiner.ts'),
  },
]
