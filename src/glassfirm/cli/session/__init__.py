"""Following a goal at the terminal."""
