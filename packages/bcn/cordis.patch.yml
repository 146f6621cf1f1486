- insert:
    - id: bcn
      name: '@workhitch/dsh-bcn'
