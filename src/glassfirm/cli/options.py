"""Options that several commands share, and reading what a person gives."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ValidationError
from typer import Argument, Option

from glassfirm.base.errors import Invalid, explain
from glassfirm.records.companies import NetworkPolicy
from glassfirm.records.usage import Budget

R = TypeVar("R", bound=BaseModel)

MAX_BYTES = 8 * 1024 * 1024
MAX_INPUT = 50 * 1024 * 1024
SCRIPTED = "scripted:"

Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
GoalId = Annotated[str | None, Argument(metavar="[GOAL_ID]", help="By default, the latest goal.")]
CompanyId = Annotated[
    str | None, Argument(metavar="[COMPANY]", help="By default, this folder's, or the only one.")
]
MaxTokens = Annotated[int | None, Option(metavar="N", help="The limit on tokens.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="The limit on cost.")]
MaxSeconds = Annotated[float | None, Option(metavar="N", help="The limit on running time.")]
Model = Annotated[str | None, Option("--model", metavar="MODEL", help="The model for this goal.")]
Unproven = Annotated[bool, Option("--unproven", help="With the work that has not passed the gate.")]
Network = Annotated[
    NetworkPolicy | None,
    Option(
        case_sensitive=False,
        help="The company's network policy. packages allows installing from registries, "
        "and asks for the rest.",
    ),
]
AgentModels = Annotated[
    list[str] | None,
    Option("--agent-model", metavar="AGENT=MODEL", help="The model for one agent. Repeatable."),
]


def checked(kind: type[R], **fields: Any) -> R:
    try:
        return kind(**fields)
    except ValidationError as error:
        raise Invalid(f"{explain(error)}.") from None


def budget_of(
    tokens: int | None, cost: float | None, seconds: float | None = None, flag: str = "--max"
) -> Budget:
    try:
        return Budget(tokens=tokens, cost_usd=cost, seconds=seconds)
    except ValidationError as error:
        problem = error.errors()[0]
        limit = str(problem["loc"][0]).removesuffix("_usd").removesuffix("Usd")
        raise Invalid(f"{flag}-{limit}: {problem['msg']}.") from None


def model_name(name: str) -> str:
    """A script's path is made absolute, because the server may run in another folder."""
    name = name.strip()
    if not name.lower().startswith(SCRIPTED):
        return name
    return SCRIPTED + os.path.abspath(os.path.expanduser(name[len(SCRIPTED) :].strip()))


def agent_models_of(pairs: Sequence[str] | None) -> dict[str, str]:
    chosen = {}
    for pair in pairs or ():
        agent, _, model = pair.partition("=")
        if not (agent.strip() and model.strip()):
            raise Invalid(
                f"--agent-model takes AGENT=MODEL, such as org-coder=strong, not {pair!r}."
            )
        chosen[agent.strip().lower()] = model_name(model)
    return chosen


def text_of(given: str) -> str:
    """The text itself, `@file`, or `-` for standard input."""
    if given == "-" or (given.startswith("@") and len(given) > 1):
        return read(given.removeprefix("@"))
    return given


def inputs_of(paths: Sequence[Path]) -> dict[str, bytes]:
    """By name, which is all that agents see of a path."""
    files: dict[str, bytes] = {}
    for path in paths:
        try:
            with open(os.path.expanduser(path), "rb") as file:
                content = file.read(MAX_INPUT + 1)
        except OSError as error:
            raise Invalid(f"--input: cannot read {path}: {error.strerror}.") from None
        if len(content) > MAX_INPUT:
            raise Invalid(f"--input: {path} is over the limit of {MAX_INPUT // 2**20} MiB.")
        if files.setdefault(path.name, content) != content:
            raise Invalid(f"--input: two files are called {path.name}. Rename one.")
    return files


def read(name: str | Path) -> str:
    piped = str(name) == "-"
    shown = "standard input" if piped else name
    try:
        with open(
            0 if piped else os.path.expanduser(name), encoding="utf-8-sig", closefd=not piped
        ) as file:
            if piped and sys.stdin.isatty():
                print("Type the text, then Ctrl-D.", file=sys.stderr)
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {shown}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Invalid(f"{shown} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_BYTES:
        raise Invalid(f"{shown} is over the limit of {MAX_BYTES // 2**20} MiB.")
    return text
