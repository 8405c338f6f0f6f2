"""Installing what a project's own manifests declare.

`discovery` finds the manifests, and `resolution` decides which of them need an install. `installs`
runs one, with the person's `registries` behind a `proxy`, and `provisions` hands it to a command.
"""
