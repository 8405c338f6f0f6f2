"""Outside coding agents as builders, over the Agent Client Protocol.

Only `hiring`, `history` and `seam` may be imported without the `acp` extra.
"""
