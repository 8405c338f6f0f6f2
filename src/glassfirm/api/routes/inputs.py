"""The files that people attach to goals."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from glassfirm.api.access import Me, RunCompany, SeenGoal
from glassfirm.api.paging import Paged
from glassfirm.base.errors import Invalid, NotFound
from glassfirm.records.goals import InputFile
from glassfirm.tools import inputs

router = APIRouter(tags=["inputs"])

_BYTES = "application/octet-stream"
_RAW = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}


@router.post("/companies/{company}/inputs", status_code=201, openapi_extra={"requestBody": _RAW})
async def upload_input(
    company: RunCompany, name: Annotated[str, Query(max_length=1000)], request: Request, me: Me
) -> InputFile:
    """The body is the file itself, of at most 50 MiB. The answer goes into a goal's `inputs`."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Invalid("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    stated, content = int(request.headers.get("content-length", 0)), bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if max(stated, len(content)) > inputs.MAX_INPUT:
                raise HTTPException(413, str(inputs.too_large(name)))
    except ClientDisconnect:
        raise Invalid(f"Only a part of {name} arrived. Send it again.") from None
    return await me.engine.services.inputs(company.id).store(name, bytes(content))


@router.get("/goals/{goal}/inputs")
async def list_inputs(goal: SeenGoal, me: Me, page: Paged) -> list[inputs.InputView]:
    state = await me.engine.journal.goal(goal.id)
    return page.of(await me.engine.services.inputs(goal.company_id).views(state.request.inputs))


@router.get(
    "/goals/{goal}/inputs/{name}",
    response_class=FileResponse,
    responses={200: {"content": {_BYTES: {}}}},
)
async def get_input(goal: SeenGoal, name: str, me: Me) -> FileResponse:
    """As it was uploaded."""
    for input in (await me.engine.journal.goal(goal.id)).request.inputs:
        if input.name == name:
            path = me.engine.services.inputs(goal.company_id).original(input)
            return FileResponse(path, media_type=_BYTES)
    raise NotFound(f"The goal has no input {name}.")
