- insert:
    - id: orgx-peer
      name: '@workhitch/dsh-orgx-peer'
