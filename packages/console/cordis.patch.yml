- insert:
    - id: workhitch-console
      name: '@workhitch/dsh-console'
