"""Outside coding agents as builders, over the Agent Client Protocol.

`program.find_program` looks an agent up in the settings, and `loop.OutsideLoop` runs its attempt.
Each `turn` starts the program in the sandbox and talks to it through `client`. The program reaches
its model only through the `gateway`, and `recorder` turns its reports into transcript events.

Only `program`, `history` and `types` may be imported without the `acp` extra.
"""
