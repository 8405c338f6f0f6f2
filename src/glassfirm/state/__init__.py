"""What the events add up to, and what is due next. Pure code with no I/O."""
