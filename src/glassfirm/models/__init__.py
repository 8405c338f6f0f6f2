"""Models: a conversation goes in and a reply comes out, whoever provides it."""

from glassfirm.models.calls import Models
from glassfirm.models.failures import ContextOverflow, ModelUnavailable
from glassfirm.models.model_test import ModelTest
from glassfirm.models.spend import estimate_tokens
from glassfirm.models.types import Conversation, Emit

__all__ = [
    "ContextOverflow",
    "Conversation",
    "Emit",
    "ModelTest",
    "ModelUnavailable",
    "Models",
    "estimate_tokens",
]
