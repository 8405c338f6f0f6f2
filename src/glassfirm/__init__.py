"""Glassfirm: a company of AI agents that proves its work."""
