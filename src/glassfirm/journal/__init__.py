"""The journal: the only checkpoint, the live stream and the audit trail."""

from glassfirm.journal.journal import Journal

__all__ = ["Journal"]
