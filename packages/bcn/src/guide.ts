import type { Guide } from '@workhitch/dsh-core'

export const guides: Guide[] = [{ plugin: 'bcn', row: 'bcn', examiner: () => import('./examiner.ts') }]
