- insert:
    - id: undo
      name: dsh-undo-engine
