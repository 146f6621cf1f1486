- insert:
    - id: agentrq
      name: '@workhitch/dsh-agentrq'
