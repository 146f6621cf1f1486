- insert:
    - id: orgx-mcp
      name: '@workhitch/dsh-orgx-mcp'
