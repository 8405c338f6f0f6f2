"""Companies: their org graphs, their staff and the tasks of their goals. Decisions only."""
