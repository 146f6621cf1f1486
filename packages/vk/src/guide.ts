// What the `workhitch` command asks for and checks.
import type { Guide } from '@workhitch/dsh-core'

export const guides: Guide[] = [
  {
    plugin: 'vk',
    row: 'vk',
    title: 'VK',
    fields: [
      { kind: 'secret', label: "The community's token", variable: 'VK_GROUP_TOKEN' },
      { kind: 'secret', label: "A manager's token, to post and ban", variable: 'VK_USER_TOKEN', isOptional: true },
      { kind: 'text', label: 'Ids of the users who may give it work', variable: 'VK_ALLOW_FROM', key: 'allowFrom' },
      { kind: 'text', label: "The API's origin", variable: 'VK_API_URL', key: 'apiUrl', isOptional: true },
    ],
    examiner: () => import('./examiner.ts'),
  },
]
