"""Drives a stream: runs the jobs that its agenda makes due, and commits what they return.

`driver.py` is the loop. A job is a function in `jobs/`, which gets a `GoalContext` or a
`CompanyContext` and returns events. One that needs an agent calls `attempt.run.run_attempt`.
Everything outside a driver changes a stream through `Services`.
"""
