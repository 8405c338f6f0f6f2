"""The error that only a client can meet."""

from glassfirm.base.errors import GlassfirmError


class Lost(GlassfirmError):
    """The server does not answer."""
