"""A goal and its evidence, as one HTML file."""
