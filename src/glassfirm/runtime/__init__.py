"""Running the engine in a process."""
