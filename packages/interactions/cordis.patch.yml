- insert:
    - id: workhitch-interactions
      name: '@workhitch/dsh-interactions'
