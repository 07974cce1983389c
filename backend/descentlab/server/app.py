"""The web application: the routes, their OpenAPI document, and the static pages."""

import mimetypes
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

from descentlab.jobs.lab import Lab
from descentlab.server.access import JOIN_PAGE, Access
from descentlab.server.guard import BoundedBodies, Guard
from descentlab.server.routes import catalogue, data, jobs, people, runs, studies
from descentlab.server.routes.common import Json, Refused, refuse
from descentlab.server.settings import Settings
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.refusal import NotFound, Refusal
from descentlab.version import VERSION

_FIRST_TAGS = ("jobs", "runs", "datasets")  # in the reference; the others follow
_ROUTERS = (
    jobs.router,
    runs.router,
    runs.views,
    studies.sweeps,
    studies.comparisons,
    jobs.exports,
    data.datasets,
    data.router,
    catalogue.router,
    people.router,
)
_PACKAGE = Path(__file__).parents[1]
# The wheel has the front end inside the package; a checkout has it at its root.
FRONTEND = (_PACKAGE if (_PACKAGE / "frontend").is_dir() else _PACKAGE.parents[1]) / "frontend"
_SAMPLES = _PACKAGE / "data" / "builtin"
# Windows takes these from its registry, where other programs change them.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}
# Browser libraries that come in installed packages.
_VENDORED = {
    "plotly.min.js": ("plotly", "package_data"),
    "swagger-ui-bundle.js": ("fastapi_offline", "static"),
    "swagger-ui.css": ("fastapi_offline", "static"),
}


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
    for router in _ROUTERS:
        app.include_router(router)
    app.router.default = Pages()
    for refused in (Refusal, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(refused, refuse)
    app.add_middleware(BoundedBodies)
    app.add_middleware(Guard, settings=settings, access=access)
    _complete_openapi(app, settings)
    return app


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


def _vendored(name: str) -> Path:
    package, folder = _VENDORED[name]
    found = find_spec(package)  # without importing it
    assert found
    assert found.origin
    return Path(found.origin).parent / folder / name


class Pages(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=FRONTEND)
        self._elsewhere = {str(Path("vendor", name)): _vendored(name) for name in _VENDORED}
        self._elsewhere |= {
            str(Path("samples", path.name)): path for path in _SAMPLES.glob("*.csv")
        }
        for ending, kind in _MEDIA_TYPES.items():
            mimetypes.add_type(kind, ending)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = super().__call__ if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)

    async def get_response(self, path: str, scope: Scope) -> Response:
        if Path(path).parts[:1] == ("api",):
            raise NotFound("There is no such call. They are listed at /docs.")
        path = {".": "index.html", "docs": "api.html"}.get(path, path)
        if scope["caller"] is None and path.endswith(".html") and path != JOIN_PAGE:
            # In place of the page, so that the address and its fragment outlast signing in.
            return FileResponse(FRONTEND / JOIN_PAGE, 401, {"Cache-Control": "no-store"})
        if file := self._elsewhere.get(path):
            response = self.file_response(file, file.stat(), scope)
        else:
            response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response
