"""One attempt of one agent."""
