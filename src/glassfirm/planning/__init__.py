"""The decisions behind a plan: a company's graph and staff, a goal's tasks, a node's work graph.

Each function takes the state and what a planner or a person proposes. It returns the events to
append, or raises `Invalid` with what to correct. Calling a model is the engine's part.
"""
