export * from '@workhitch/dsh-core'
