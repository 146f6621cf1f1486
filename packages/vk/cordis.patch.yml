- insert:
    - id: vk
      name: '@workhitch/dsh-vk'
