"""What an outside agent's attempt needs from the engine."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from glassfirm.agents.outside.hiring import Hire
from glassfirm.records.controls import Answered, Asked
from glassfirm.records.events import Draft
from glassfirm.records.payload import Payload
from glassfirm.sandbox import Grant, Sandbox
from glassfirm.settings import Settings


@dataclass(frozen=True)
class Place:
    """Where the agent works."""

    hire: Hire
    settings: Settings
    sandbox: Sandbox
    grant: Grant
    secrets: Sequence[str]
    """Those that the grant holds."""


@dataclass(frozen=True)
class Question:
    about: object
    """The same question always has the same."""
    title: str
    detail: str
    subject: str


class Seat(Protocol):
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
    async def ask(self, question: Question, patience: float) -> Answered: ...
    def answer_to(self, asked: Asked) -> Answered | None: ...
