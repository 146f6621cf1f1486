# Rows name this package's own subpaths, because a profile resolves only its direct dependencies.
- insert:
    - id: workhitch
      name: '@workhitch/dsh/core'
    - id: workhitch-interactions
      name: '@workhitch/dsh/interactions'
    - id: workhitch-task-tools
      name: '@workhitch/dsh/task-tools'
    - id: bcn-transport
      name: '@workhitch/dsh/bcn-transport'
    - id: bcn
      name: '@workhitch/dsh/bcn'
    - id: orgx-mcp
      name: '@workhitch/dsh/orgx-mcp'
      config:
        optional: true
    - id: orgx-peer
      name: '@workhitch/dsh/orgx-peer'
    - id: agentrq
      name: '@workhitch/dsh/agentrq'
    # DSH loads a package's browser half only for a row that names the bare package.
    - id: workhitch-console
      name: '@workhitch/dsh'
