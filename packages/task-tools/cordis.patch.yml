- insert:
    - id: workhitch-task-tools
      name: '@workhitch/dsh-task-tools'
