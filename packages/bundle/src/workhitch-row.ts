export * from '@workhitch/cli/row'
