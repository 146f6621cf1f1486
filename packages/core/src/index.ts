export type * from './network.ts'
export type * from './run.ts'
export type * from './service.ts'
