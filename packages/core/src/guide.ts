import type { Guide } from './operator/guide.ts'

export const guides: Guide[] = [
  {
    plugin: 'core',
    row: 'workhitch',
    fields: [
      {
        kind: 'folder',
        key: 'cwd',
        flag: '--cwd <folder>',
        variable: 'WORKHITCH_CWD',
        label: 'The folder in which remote work is done',
      },
      { kind: 'secret', variable: 'DEEPSEEK_API_KEY', label: 'The DeepSeek API key' },
    ],
    examiner: () => import('./operator/examiner.ts'),
  },
]
