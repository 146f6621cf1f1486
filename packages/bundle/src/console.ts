export * from '@workhitch/dsh-console'
