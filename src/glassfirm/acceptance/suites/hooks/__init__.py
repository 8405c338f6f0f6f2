"""Code that is copied into the sandbox, and runs inside or around a project's test runners.

It runs on the project's Python (3.7 or later) or Node (18 or later), so it imports nothing of
Glassfirm. Each run of a runner writes one file of JSON lines: its name, its tests, its end.
"""
