"""`glassfirm company import` and `export`."""
