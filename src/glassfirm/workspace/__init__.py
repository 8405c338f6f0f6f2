"""Git, files, the sandbox and delivery."""
