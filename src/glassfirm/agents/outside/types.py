"""What an outside agent's attempt needs from the engine."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from glassfirm.agents.outside.program import OutsideProgram
from glassfirm.base.secrets import Mask, Secrets
from glassfirm.records.controls import Answered, Asked
from glassfirm.records.events import Draft
from glassfirm.records.payload import Payload
from glassfirm.sandbox import Sandbox, SandboxAccess
from glassfirm.settings import Settings


@dataclass(frozen=True)
class OutsidePlace:
    """Where the agent works."""

    program: OutsideProgram
    settings: Settings
    sandbox: Sandbox
    access: SandboxAccess
    secrets: Mask = field(default_factory=Mask)
    """For what the agent reports. It also hides the values in `access.env`."""
    mask: Secrets = field(default_factory=Secrets)
    """For what the agent sends to its model."""


@dataclass(frozen=True)
class PermissionRequest:
    about: object
    """Identifies the question: asked again, it has the same value."""
    title: str
    detail: str
    subject: str


class OutsideHost(Protocol):
    """`checkpoint`, `admit` and `ask` raise to park the attempt."""

    @property
    def steering(self) -> Sequence[str]: ...
    @property
    def labels(self) -> dict[str, str]: ...
    def checkpoint(self) -> None: ...
    def draft(self, data: Payload) -> Draft: ...
    def emit(self, data: Payload) -> None: ...
    async def record(self, data: Payload, *also: Draft) -> None: ...
    def slot(self) -> AbstractAsyncContextManager[None]: ...
    async def admit(self) -> None: ...
    async def ask(self, question: PermissionRequest, patience: float) -> Answered: ...
    def answer_to(self, asked: Asked) -> Answered | None: ...
