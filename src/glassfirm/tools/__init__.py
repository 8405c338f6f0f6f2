"""Tools: the only way in which an agent changes anything."""
