"""The one place that decides what is a secret, and that masks it.

    Secrets(secrets_in("config.py", content).values)(text)

- `names`: the files that hold nothing but credentials.
- `values`: telling a key or a password from a word, a name or a placeholder.
- `shapes`: finding secrets in a text that nobody has listed them for.
- `known`: finding listed ones, also when they are cut or encoded.
- `masks`: replacing both, in texts, bytes, streams and JSON.
- `files`: what one file's name and content come to.
- `variables`: the values that are secrets by their names alone.
"""

from glassfirm.base.secrets.files import is_private, secrets_in, secrets_in_variables, typed_secrets
from glassfirm.base.secrets.masks import (
    MASK,
    SHORTEST_SECRET,
    Mask,
    Secrets,
    adds_mask,
    key_fragments,
)
from glassfirm.base.secrets.names import is_env_file, is_secret_file, may_be_secret_file
from glassfirm.base.secrets.variables import is_place, named_secrets

__all__ = [
    "MASK",
    "SHORTEST_SECRET",
    "Mask",
    "Secrets",
    "adds_mask",
    "is_env_file",
    "is_place",
    "is_private",
    "is_secret_file",
    "key_fragments",
    "may_be_secret_file",
    "named_secrets",
    "secrets_in",
    "secrets_in_variables",
    "typed_secrets",
]
