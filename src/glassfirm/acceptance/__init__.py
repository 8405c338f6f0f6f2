"""Decides whether work is done. The engine applies these decisions, and no model can overrule one.

`submission` turns what goal-benchmark hands in into items, and `vetting` tries them before any
work. A `checks.Checker` runs a command on a clean copy of a commit and keeps the evidence.
`verdicts` says what the results add up to.
"""
