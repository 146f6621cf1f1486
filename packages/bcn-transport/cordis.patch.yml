- insert:
    - id: bcn-transport
      name: '@workhitch/dsh-bcn-transport'
