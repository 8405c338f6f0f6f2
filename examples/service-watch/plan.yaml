tasks:
  - seq: 1
    title: Correct service.json
    description: Change only what the probe complains of.
    items:
      - id: cause
        title: The change removes the cause that the probe names
        method: Read the probe's output in the goal, then the diff.
        passCondition: The value is one that the service accepts, and nothing else has changed.
      - id: json
        title: service.json is valid JSON
        command: python3 -m json.tool service.json
