export * from '@workhitch/dsh-bcn'
