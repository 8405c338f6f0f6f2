"""Goals and probes at set times."""
