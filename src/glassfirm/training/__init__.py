"""Benchmarking and training roles, and editing their definitions.

A case is a task with checks that a role can be tried on (`cases`, `case_service`). A benchmark is a
goal that builds each case once, and scores the role. Training then has the agent innovator revise
the role's instructions, and keeps a revision only if it also does better on cases held out from it.

    await TrainingService(services).open(goal_id, company_id, "org-coder", TrainingRequest(), by)

`decisions` has the rules as pure functions, and `jobs` carries them out. `editing` saves and
promotes definitions, `versions` keeps the earlier ones, and `survey` trains new roles unasked.
"""
