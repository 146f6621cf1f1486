import type { Guide } from '@workhitch/dsh-core'

export const guides: Guide[] = [
  {
    plugin: 'orgx-peer',
    row: 'orgx-peer',
    title: 'OrgX',
    fields: [
      {
        kind: 'text',
        key: 'baseUrl',
        flag: '--orgx-url <url>',
        variable: 'ORGX_BASE_URL',
        label: "OrgX's gateway, unless it is the hosted one",
        isOptional: true,
      },
      {
        kind: 'text',
        key: 'workspaceId',
        flag: '--orgx-workspace <id>',
        variable: 'ORGX_WORKSPACE_ID',
        label: "The OrgX workspace's id",
      },
      {
        kind: 'text',
        key: 'installationId',
        flag: '--orgx-installation <id>',
        variable: 'ORGX_INSTALLATION_ID',
        label: 'The installation id that came with the gateway key',
      },
      { kind: 'secret', variable: 'ORGX_API_KEY', label: 'The OrgX gateway key' },
      {
        kind: 'folder',
        key: 'workspaceRoot',
        flag: '--orgx-root <folder>',
        variable: 'ORGX_WORKSPACE_ROOT',
        label: 'The folder in which every OrgX task must lie',
      },
      {
        kind: 'consent',
        key: 'hostAccessAck',
        flag: '--orgx-host-access-ack',
        variable: 'ORGX_DEEPSEEK_HOST_ACCESS_ACK',
        label: 'Accept that OrgX tasks run on this machine as this user, with its files and network',
      },
    ],
    examiner: () => import('./examiner.ts'),
  },
]
