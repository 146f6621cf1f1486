export * from '@workhitch/dsh-console/client'
