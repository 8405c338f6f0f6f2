"""Agents, briefs, templates and demos."""
