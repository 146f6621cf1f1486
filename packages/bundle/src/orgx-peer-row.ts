export * from '../../orgx-peer/src/orgx-peer-row.ts'
