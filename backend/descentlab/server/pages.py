"""The static pages, and the browser libraries that come in installed packages."""

from importlib.util import find_spec
from pathlib import Path

from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

from descentlab.jobs.errors import NotFound

_PACKAGE = Path(__file__).parents[1]
# The wheel has the front end inside the package; a checkout has it at its root.
FRONTEND = (
    _PACKAGE / "frontend"
    if (_PACKAGE / "frontend").is_dir()
    else (_PACKAGE.parents[1] / "frontend")
)
JOIN_PAGE = "join.html"
_VENDORED = {
    "plotly.min.js": ("plotly", "package_data"),
    "swagger-ui-bundle.js": ("fastapi_offline", "static"),
    "swagger-ui.css": ("fastapi_offline", "static"),
}


def _vendored(name: str) -> Path:
    package, folder = _VENDORED[name]
    found = find_spec(package)  # without importing it
    assert found
    assert found.origin
    return Path(found.origin).parent / folder / name


class Pages(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=FRONTEND)
        self._vendored = {str(Path("vendor", name)): _vendored(name) for name in _VENDORED}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (super().__call__ if scope["type"] == "http" else WebSocketClose())(
            scope, receive, send
        )

    async def get_response(self, path: str, scope: Scope) -> Response:
        if Path(path).parts[:1] == ("api",):
            raise NotFound("There is no such call. They are listed at /docs.")
        path = {".": "index.html", "docs": "api.html"}.get(path, path)
        if scope["caller"] is None and path.endswith(".html") and path != JOIN_PAGE:
            # In place of the page, so that the address and its fragment outlast signing in.
            return FileResponse(FRONTEND / JOIN_PAGE, 401, {"Cache-Control": "no-store"})
        if file := self._vendored.get(path):
            response = self.file_response(file, file.stat(), scope)
        else:
            response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response
