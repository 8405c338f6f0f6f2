"""Approvals and questions that wait for a person."""

from typing import Annotated

from fastapi import APIRouter, Query

from glassfirm.api.access import Me
from glassfirm.api.paging import Paged
from glassfirm.base.errors import NotFound
from glassfirm.base.frozen import Input
from glassfirm.records.controls import Answered, Scope
from glassfirm.records.goals import Prose
from glassfirm.records.views import RequestView
from glassfirm.state.goal import goal_of
from glassfirm.state.views import request_view

router = APIRouter(prefix="/approvals", tags=["approvals"])


class Answer(Input):
    approve: bool
    message: Prose = ""
    scope: Scope = "once"


@router.get("")
async def list_approvals(
    me: Me, page: Paged, goal_id: Annotated[str | None, Query(alias="goalId")] = None
) -> list[RequestView]:
    """Those that are pending, the oldest first."""
    goals = await me.engine.journal.read.goals(await me.company_ids(), asking=True)
    requests = [
        request for goal in goals if goal_id in (None, goal.id) for request in goal.requests
    ]
    return page.of(sorted(requests, key=lambda request: request.at))


@router.post("/{approval}")
async def settle_approval(approval: str, body: Answer, me: Me) -> RequestView:
    view = await me.goal(goal_of(approval), "owner" if body.scope == "company" else "operator")
    request = (await me.engine.journal.goal(view.id)).requests.get(approval)
    if request is None:
        raise NotFound(f"There is no request {approval}.")
    if body.approve and request.asked.kind in ("command", "project"):
        me.require_admin("open the server's machine to a goal")
    if body.approve and request.asked.kind == "packages":  # it holds for the company
        await me.goal(view.id, "owner")
    await me.engine.goals.answer(Answered(id=approval, **dict(body)), me.name)
    goal = await me.engine.journal.goal(view.id)
    return request_view(goal, goal.requests[approval])
