"""The application: every route behind the request guard, and their OpenAPI document."""

from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse

from glassfirm.api import problems
from glassfirm.api.access import Me
from glassfirm.api.request_guard import RequestGuard
from glassfirm.api.routes import (
    approvals,
    companies,
    goals,
    inputs,
    insight,
    library,
    operation,
    packages,
    page,
    report,
    results,
    schedules,
    streams,
    system,
    tasks,
    training,
    users,
)
from glassfirm.runtime import Engine

_MODULES = (
    system,
    users,
    library,
    operation,
    packages,
    companies,
    schedules,
    training,
    goals,
    tasks,
    approvals,
    inputs,
    results,
    report,
    streams,
    insight,
)


def create_app(engine: Engine | None, token: str, hosts: Collection[str] = ()) -> FastAPI:
    """Make the application. Without an engine, it can only give its OpenAPI document."""
    app = FastAPI(openapi_url=None, generate_unique_id_function=lambda route: route.name)
    app.state.engine, app.state.token = engine, token
    for module in _MODULES:
        app.include_router(
            module.router, prefix="/api", responses={"4XX": {"model": problems.Problem}}
        )

    @app.get("/api/openapi.json", include_in_schema=False)
    def document(_: Me) -> JSONResponse:
        return JSONResponse(openapi(app))

    app.include_router(page.router, include_in_schema=False)
    problems.install(app)
    app.add_middleware(RequestGuard, hosts=[host.lower() for host in hosts])
    return app


def openapi(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title="Glassfirm", version=version("glassfirm"), routes=app.routes)
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
    document["paths"]["/api/health"]["get"]["security"] = []
    schema = {"$ref": "#/components/schemas/Problem"}
    for path in document["paths"].values():
        for method in path.values():
            method["responses"]["4XX"]["content"] = {problems.MEDIA_TYPE: {"schema": schema}}
    return document
