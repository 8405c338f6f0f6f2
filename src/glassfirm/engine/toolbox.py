"""The tools that any agent's file may name, and `finish`."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from glassfirm.acceptance import document
from glassfirm.agents.tools.files import Folder, file_tools
from glassfirm.agents.tools.material import Material
from glassfirm.agents.tools.tool import Result, Tool, Verdict
from glassfirm.engine.seat import Seat
from glassfirm.engine.web import web_fetch
from glassfirm.errors import Invalid
from glassfirm.frozen import Record
from glassfirm.graph.routing import CHECK_DEFECT
from glassfirm.records.goals import Prose, Words
from glassfirm.records.tasks import ENGINE_REASONS, IMPL_BUG, ArtifactWritten
from glassfirm.state.goal import GoalState

FINISH_TRIES = 3
SUBMIT_TRIES = 5
_REASONS = (
    "with status fail: impl_bug, check_defect (quote the check and the task), "
    "input_underspecified, infra_flake (a passing outage) or skill_defect (you lack a tool)"
)


class Artifact(Record):
    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,99}$")]
    content: Words


class Question(Record):
    question: Words


class Finish(Record):
    status: Annotated[Literal["success", "fail"], BeforeValidator(lambda word: str(word).lower())]
    summary: Prose = ""
    fail_reason: Annotated[str, Field(max_length=100, description=_REASONS)] | None = None


def toolbox(seat: Seat, folder: Folder, material: Material) -> list[Tool[Any]]:
    context = seat.context
    if not isinstance(context.state, GoalState):
        return []
    in_task = context.job.task_id is not None

    async def write_artifact(call: Artifact) -> Result:
        if call.name.lower() == document.NAME:
            raise Invalid(f"{document.NAME} is rendered from the items. Choose another name.")
        written = ArtifactWritten(name=call.name, content=call.content)
        return Result(f"Saved {call.name}.", drafts=(seat.draft(written),))

    async def ask_human(call: Question) -> Result:
        about = (seat.id, call.question)
        answer = await context.ask("question", about, call.question, attempt_id=seat.id)
        return Result(answer.message or "The person gave no answer. Decide for yourself.")

    return [
        *file_tools(folder, lambda: document.artifacts(context.task) if in_task else {}, material),
        web_fetch(seat),
        Tool("ask_human", "Ask the person, and wait for the answer.", Question, ask_human),
        *[Tool("write_artifact", "Save a document of this task.", Artifact, write_artifact)]
        * in_task,
    ]


def finish_tool(seat: Seat, succeed: Callable[[Verdict], Awaitable[Result]]) -> Tool[Finish]:
    """`succeed` answers a claim of success. It refuses by raising `Invalid`."""

    async def finish(call: Finish) -> Result:
        if call.status == "success":
            return await succeed(Verdict(call.summary))
        reason = "_".join((call.fail_reason or "").lower().split()) or IMPL_BUG
        if reason in ENGINE_REASONS:
            raise Invalid(f"Only the engine gives the reason {reason}. Name the cause itself.")
        if reason == CHECK_DEFECT and not _has_revisable_items(seat):
            raise Invalid("No agent can revise these checks. Give another reason, or fix the work.")
        return Result("Recorded.", verdict=Verdict(call.summary, reason))

    return Tool("finish", "Hand in your result.", Finish, finish, tries=FINISH_TRIES)


def _has_revisable_items(seat: Seat) -> bool:
    context = seat.context
    states = context.task.items.values() if context.job.task_id else ()
    return any(state.item.owner == "agent" for state in states)
