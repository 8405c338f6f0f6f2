"""Code that runs in the sandbox, inside a check's processes or around its test runners.

It runs on the project's Python (3.7 or later) or Node (18 or later), so it imports nothing of
Glassfirm. Each run of a runner writes one file of JSON lines: its name, its tests, its end.
What the code under test does to the check is written as notes, each a line of fields.
"""
