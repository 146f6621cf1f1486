export * from '@workhitch/dsh-orgx-peer'
