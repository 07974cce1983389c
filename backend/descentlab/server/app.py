"""The web application: every module in `routes`, then the pages."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from descentlab.jobs.lab import Lab
from descentlab.server import routes
from descentlab.server.access import Access
from descentlab.server.guard import BoundedBodies, Guard
from descentlab.server.pages import Pages
from descentlab.server.responses import Json, Refused, refusal_response
from descentlab.server.settings import Settings
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.refusal import Refusal
from descentlab.version import VERSION

_REQUEST_PARTS = ("body", "query", "path")
_NOT_MARKED_AS_JSON = "Send the body with `Content-Type: application/json`, as `curl --json` does."
_FIRST_TAGS = ("jobs", "runs", "datasets")  # in the reference; the others follow


def create_app(settings: Settings, lab: Lab, access: Access) -> FastAPI:
    app = FastAPI(
        title="Descent Lab",
        version=VERSION,
        summary="Train networks, run sweeps and tangent kernel studies, and follow them live.",
        openapi_tags=[{"name": name} for name in _FIRST_TAGS],
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Json,
        responses={"4XX": {"model": Refused, "description": "Refused"}},
    )
    app.state.lab, app.state.access, app.state.settings = lab, access, settings
    for module in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
        app.include_router(importlib.import_module(module.name).router)
    app.router.default = Pages()
    for refused in (Refusal, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(refused, _refuse)
    app.add_middleware(BoundedBodies)
    app.add_middleware(Guard, settings=settings, access=access)
    _complete_openapi(app, settings)
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return refusal_response(error)
        case RequestValidationError():
            first = error.errors()[0]
            if first["type"] == "json_invalid":
                return refusal_response(Refusal("The body is not valid JSON."))
            if isinstance(first["input"], bytes):
                return refusal_response(Refusal(_NOT_MARKED_AS_JSON))
            path = first["loc"][1:] if first["loc"][0] in _REQUEST_PARTS else first["loc"]
            return refusal_response(Refusal.from_validation([{**first, "loc": path or ["body"]}]))
        case HTTPException():
            response = refusal_response(Refusal(error.detail), error.status_code)
            response.headers.update(error.headers or {})
            return response
        case _:
            return refusal_response(Refusal("The request was cut short."), 400)


def _complete_openapi(app: FastAPI, settings: Settings) -> None:
    """Add what FastAPI cannot see: the spec, which workers parse, and the token."""
    generate = app.openapi

    @cache
    def complete() -> dict[str, Any]:
        document = generate()
        spec = JOB_SPEC.json_schema(ref_template="#/components/schemas/{model}")
        components = document["components"]
        components["schemas"] |= {**spec.pop("$defs"), "JobSpec": spec}
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        servers = [{"url": settings.prefix}] if settings.prefix else []
        return document | {"security": [{"token": []}, {}], "servers": servers}

    app.openapi = complete  # type: ignore[method-assign]
