"""Glassfirm: a company of AI agents that proves its work.

People use it through the `glassfirm` command (`cli`) or the HTTP API (`api`). Both run a
`runtime.Engine`, which drives each goal from its events in the `journal`. `docs/architecture.md`
says what each package is for. Nothing is imported here, so that commands start quickly.
"""
