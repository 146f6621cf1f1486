export * from '@workhitch/dsh-agentrq'
