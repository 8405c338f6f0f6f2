"""The tools that any agent's file may name, and `finish`."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from glassfirm.acceptance import document
from glassfirm.base.errors import Invalid
from glassfirm.base.frozen import Record
from glassfirm.engine.attempt import keeping
from glassfirm.engine.attempt.context import AttemptContext
from glassfirm.engine.attempt.web import web_fetch
from glassfirm.graph.routing import CHECK_DEFECT
from glassfirm.records.goals import Prose, Words
from glassfirm.records.tasks import ENGINE_REASONS, IMPL_BUG, ArtifactWritten
from glassfirm.state.goal import GoalState
from glassfirm.tools.file_tools import Folder, file_tools
from glassfirm.tools.material import Material
from glassfirm.tools.tool import Result, Tool, Verdict

FINISH_TRIES = 3
SUBMIT_TRIES = 5
_REASONS = (
    "With status fail, usually: impl_bug (the work is wrong), check_defect (a check contradicts "
    "the task: quote both), input_underspecified (the task leaves out something essential), "
    "infra_flake (a passing outage), skill_defect (it takes a tool, access or the person)."
)
_SUMMARY = "Your result or the cause of failure, for a reader who saw none of your work."
_BUILDERS_SUMMARY = (
    "For the person, and the commit message: what you changed, what you assumed, and any warning. "
    "With status fail: the cause, and what you tried."
)
_KEEP = (
    "Files or folders that git ignores but that belong to the result, to commit all the same. "
    "Not build output, unless the task asks for it."
)
_FINISH = "Hand in your result, or say that you failed. A reply without this call ends nothing."
_FINISH_BUILDING = (
    "Hand in your work, or say that you failed. Success commits the files and runs the checks on "
    f"a clean copy; if any fails you are told why, and have {FINISH_TRIES} tries in all."
)
_ASK = (
    "Ask the person, and wait for the answer, which may take hours. Only for what you can neither "
    "find out nor safely assume. They see only the question: give the context and the options."
)
_WRITE_ARTIFACT = (
    "Save or replace a document for the later agents of this task, who read it by its name. It is "
    "not a file of the project, and is not delivered."
)


class Artifact(Record):
    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,99}$", description="Such as plan.md.")]
    content: Words


class Question(Record):
    question: Words


class Finish(Record):
    status: Annotated[Literal["success", "fail"], BeforeValidator(lambda word: str(word).lower())]
    summary: Annotated[Prose, Field(description=_SUMMARY)] = ""
    fail_reason: Annotated[str, Field(max_length=100, description=_REASONS)] | None = None


class FinishBuilding(Finish):
    summary: Annotated[Prose, Field(description=_BUILDERS_SUMMARY)] = ""
    keep: Annotated[tuple[Words, ...], Field(max_length=200, description=_KEEP)] | None = None


def toolbox(attempt: AttemptContext, folder: Folder, material: Material) -> list[Tool[Any]]:
    context = attempt.context
    if not isinstance(context.state, GoalState):
        return []
    in_task = context.job.task_id is not None

    async def write_artifact(call: Artifact) -> Result:
        if call.name.lower() == document.NAME:
            raise Invalid(f"{document.NAME} is rendered from the items. Choose another name.")
        written = ArtifactWritten(name=call.name, content=call.content)
        return Result(f"Saved {call.name}.", drafts=(attempt.draft(written),))

    async def ask_human(call: Question) -> Result:
        about = (attempt.id, call.question)
        answer = await context.ask("question", about, call.question, attempt_id=attempt.id)
        return Result(answer.message or "The person gave no answer. Decide for yourself.")

    def artifacts() -> Mapping[str, str]:
        return document.artifacts(context.task) if in_task else {}

    async def warning(root: Path, path: str) -> str:
        return await keeping.warning_for(context, root, path) if _builds(attempt) else ""

    tools: list[Tool[Any]] = [
        *file_tools(folder, artifacts, material, warning),
        web_fetch(attempt),
        Tool("ask_human", _ASK, Question, ask_human),
    ]
    if in_task:
        tools.append(Tool("write_artifact", _WRITE_ARTIFACT, Artifact, write_artifact))
    return tools


def finish_tool(
    attempt: AttemptContext, succeed: Callable[[Verdict], Awaitable[Result]]
) -> Tool[Finish]:
    """`succeed` answers a claim of success. It refuses by raising `Invalid`."""

    async def finish(call: Finish) -> Result:
        if call.status == "success":
            keep = call.keep if isinstance(call, FinishBuilding) else None
            return await succeed(Verdict(call.summary, keep=keep or ()))
        reason = "_".join((call.fail_reason or "").lower().split()) or IMPL_BUG
        if reason in ENGINE_REASONS:
            raise Invalid(f"Only the engine gives the reason {reason}. Name the cause itself.")
        if reason == CHECK_DEFECT and not _has_revisable_items(attempt):
            raise Invalid(_only_the_person_can_revise(attempt))
        return Result("Recorded.", verdict=Verdict(call.summary, reason))

    if _builds(attempt):
        return Tool("finish", _FINISH_BUILDING, FinishBuilding, finish, tries=FINISH_TRIES)
    return Tool("finish", _FINISH, Finish, finish, tries=FINISH_TRIES)


def _builds(attempt: AttemptContext) -> bool:
    job = attempt.context.job
    return job.kind == "step" and job.builds


def _only_the_person_can_revise(attempt: AttemptContext) -> str:
    ways = "finish with the reason skill_defect, and the correction in your summary"
    if "ask_human" in attempt.agent.tools:
        ways = f"use ask_human, or {ways}"
    return (
        "No agent can revise these checks, but the person can correct them. "
        f"To reach the person, {ways}. If the checks are right, the work has to change."
    )


def _has_revisable_items(attempt: AttemptContext) -> bool:
    context = attempt.context
    states = context.task.items.values() if context.job.task_id else ()
    return any(state.item.owner == "agent" for state in states)
