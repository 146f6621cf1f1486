- insert:
    - id: workhitch
      name: '@workhitch/dsh-core'
