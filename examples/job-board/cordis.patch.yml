- insert:
    - id: job-board
      name: dsh-job-board
