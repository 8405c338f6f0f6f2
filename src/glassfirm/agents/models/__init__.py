"""Models: a conversation goes in and a reply comes out, whoever provides it."""

from glassfirm.agents.models.calls import Models
from glassfirm.agents.models.failures import ContextOverflow, ModelUnavailable
from glassfirm.agents.models.probe import Probe
from glassfirm.agents.models.seam import Conversation, Emit
from glassfirm.agents.models.spend import estimate_tokens

__all__ = [
    "ContextOverflow",
    "Conversation",
    "Emit",
    "ModelUnavailable",
    "Models",
    "Probe",
    "estimate_tokens",
]
