"""Org graphs and work graphs: their shape, their rules and their routing. Pure code with no I/O.

rules.validate(graph)               # raises with every rule that it breaks
run = GraphRun.start(graph)
run = run.settle(run.ready[0], None)  # a success; `run.ready` is what may start now
"""
