"""What a server's tool is called in a model's request."""

import hashlib
import re

SEPARATOR = "__"
_LONGEST = 64


def tool_name(server: str, tool: str) -> str:
    """Providers take 64 letters, digits, hyphens and underscores. No two tools get one name."""
    name = f"{server}{SEPARATOR}{tool}"
    usable = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if usable == name and len(name) <= _LONGEST:
        return name
    return f"{usable[: _LONGEST - 9]}_{hashlib.sha256(ascii(tool).encode()).hexdigest()[:8]}"
