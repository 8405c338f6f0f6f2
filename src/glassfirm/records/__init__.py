"""Frozen types: what the journal stores and what the API shows."""
