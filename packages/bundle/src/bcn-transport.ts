export * from '@workhitch/dsh-bcn-transport'
