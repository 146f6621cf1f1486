export * from '@workhitch/dsh-interactions'
