"""Sign in, and let a class in."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from descentlab.jobs.job import Caller
from descentlab.server.access import Access, sign_in_link
from descentlab.server.routes.common import CurrentCaller, Json
from descentlab.server.settings import Settings, is_loopback, network_address
from descentlab.spec.base import Spec
from descentlab.spec.refusal import Forbidden
from descentlab.wire import Answer

router = APIRouter(prefix="/api", tags=["access"])

_COOKIE_SECONDS = 365 * 24 * 3600


class SignIn(Spec):
    """The token from a link."""

    token: str = Field(max_length=1000)


class Session(Answer):
    role: Literal["owner", "member"] | None
    member: str | None
    """A member's id."""
    login: bool
    """Whether the server has one."""


class SignedIn(Session):
    token: str | None
    """A member's personal token, unless they were signed in already."""


class ClassLink(Answer):
    link: str | None
    """Null while the class is closed."""
    token: str | None
    members: int


async def _owners_access(request: Request, caller: CurrentCaller) -> Access:
    if not caller.is_owner:
        raise Forbidden("Only the server's owner can manage the class.")
    access: Access = request.app.state.access
    return access


OwnersAccess = Annotated[Access, Depends(_owners_access)]


@router.get("/session", response_model=Session)
async def get_session(request: Request) -> Json:
    """Who the caller is."""
    return Json(_session(request.app.state.access, request.scope["caller"]))


@router.post("/session", response_model=SignedIn)
async def sign_in(body: SignIn, request: Request) -> Json:
    """Trade a link's token for a cookie."""
    access: Access = request.app.state.access
    caller, token = await access.sign_in(body.token, request.scope["caller"])
    answer: SignedIn = {**_session(access, caller), "token": None if caller.is_owner else token}
    response = Json(answer)
    if token:
        response.set_cookie(
            access.cookie_name,
            token,
            _COOKIE_SECONDS,
            path=_cookie_path(request),
            secure=request.headers.get("origin", "").startswith("https:"),
            httponly=True,
        )
    return response


@router.delete("/session", response_model=Session)
async def sign_out(request: Request) -> Json:
    """Forget the cookie."""
    access: Access = request.app.state.access
    response = Json(_session(access, None))
    response.delete_cookie(access.cookie_name, _cookie_path(request))
    return response


@router.get("/class", response_model=ClassLink)
async def get_class(request: Request, access: OwnersAccess) -> Json:
    """The class link, and how many have joined."""
    return Json(_class(request, access))


@router.post("/class", response_model=ClassLink)
async def open_class(request: Request, access: OwnersAccess) -> Json:
    """Make a class link, unless there is one."""
    await access.open_class()
    return Json(_class(request, access))


@router.delete("/class", response_model=ClassLink)
async def close_class(
    request: Request,
    access: OwnersAccess,
    sign_out: Annotated[bool, Query(description="Also shut out those who have joined.")] = False,
) -> Json:
    """Make the class link useless."""
    await access.close_class(sign_out=sign_out)
    return Json(_class(request, access))


def _cookie_path(request: Request) -> str:
    """Other sites behind the same proxy are not sent the token."""
    return f"{request.app.state.settings.prefix}/"


def _session(access: Access, caller: Caller | None) -> Session:
    return {
        "role": None if caller is None else "owner" if caller.is_owner else "member",
        "member": caller.id if caller and not caller.is_owner else None,
        "login": access.owner_token is not None,
    }


def _class(request: Request, access: Access) -> ClassLink:
    token = access.class_token if access.owner_token else None
    link = token and sign_in_link(_address_for_others(request), token)
    return {"link": link, "token": token, "members": len(access.members)}


def _address_for_others(request: Request) -> str:
    settings: Settings = request.app.state.settings
    if settings.public_address:
        return settings.public_address
    url = request.base_url
    if is_loopback(url.hostname) and not is_loopback(settings.host):
        url = url.replace(hostname=network_address())
    return str(url)
