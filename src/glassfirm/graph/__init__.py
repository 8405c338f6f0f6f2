"""Graphs: their shape, their rules and their routing. Pure code with no I/O."""
