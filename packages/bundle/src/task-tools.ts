export * from '@workhitch/dsh-task-tools'
