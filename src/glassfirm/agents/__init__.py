"""Agents: their definitions, the loop, models, tools and budgets."""
