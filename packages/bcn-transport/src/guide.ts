import type { Guide } from '@workhitch/dsh-core'

export const guides: Guide[] = [
  {
    plugin: 'bcn-transport',
    row: 'bcn-transport',
    title: 'Avernet BCN',
    fields: [
      {
        kind: 'text',
        key: 'endpoint',
        flag: '--endpoint <url>',
        variable: 'BCN_ENDPOINT',
        label: "The BCN server's address",
      },
      {
        kind: 'text',
        key: 'botName',
        flag: '--bot-name <name>',
        variable: 'BCN_BOT_NAME',
        label: "The Bot's name",
        initial: 'DeepSeek Harness Bot',
      },
      {
        kind: 'one-time',
        variable: 'BCN_ONBOARDING_TOKEN',
        label: 'The BCN onboarding token, for a new Bot',
        async fault(token) {
          const verdict = (await import('./onboarding-token.ts')).judgeOnboardingToken(token, Date.now())
          return verdict.kind === 'unusable' ? verdict.fault : undefined
        },
      },
    ],
    sets: { enabled: true },
    fills: { domains: ['general'], skills: ['chat'], scopes: ['chat'] },
    replaces: {
      package: '@avernet-plugin/deepseek-harness-channel-bcn',
      row: 'deepseek-harness-channel-bcn',
      companion: id => ({ plugin: 'bcn', id: `${id}-chat`, config: { transport: id } }),
    },
    examiner: () => import('./examiner.ts'),
  },
]
