export * from './credentials.ts'
export * from './launch.ts'
export * from './prompts.ts'
