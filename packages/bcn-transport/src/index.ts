import type {} from '@deepseek-ai/cordis'
import type { BcnTransport } from './service.ts'

export type * from './service.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    'bcn-transport': BcnTransport
  }
}
