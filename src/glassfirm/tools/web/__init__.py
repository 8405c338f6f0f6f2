"""Reading the web, from public addresses only."""
