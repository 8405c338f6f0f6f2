"""Bringing a goal's result to the person."""
